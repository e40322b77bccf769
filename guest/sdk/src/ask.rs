//! Questions. No policy waits: the answer arrives at [`on_answer`](crate::Policy::on_answer).

use crate::host;

/// Asks the user's model. False where none is configured or granted, or the session's calls are spent.
pub fn model(id: &str, prompt: &str) -> bool {
    host::model(id, prompt)
}

/// Asks the user to pick an option, or with none to type. False where the harness cannot ask.
pub fn person(id: &str, question: &str, options: &[String]) -> bool {
    host::person(id, question, options)
}
