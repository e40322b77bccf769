//! The contract's imports.

use wasmtime::Result;

use super::instance::{Breach, Sandbox};
use super::wit::files::{Entry, Failure, WriteMode};
use super::wit::{self, ask, calls, files, state, types};
use crate::events::call::Call;
use crate::events::{Question, json};
use crate::limits;

impl types::Host for Sandbox {}

impl files::Host for Sandbox {
    fn read(&mut self, path: String) -> Result<Vec<u8>, Failure> {
        self.surroundings.files.read(&path)
    }

    fn stat(&mut self, path: String) -> Result<Entry, Failure> {
        self.surroundings.files.stat(&path)
    }

    fn list_dir(&mut self, path: String) -> Result<Vec<Entry>, Failure> {
        self.surroundings.files.list_dir(&path)
    }

    fn write(&mut self, path: String, contents: Vec<u8>, mode: WriteMode) -> Result<(), Failure> {
        self.surroundings.files.write(&path, contents, mode)
    }

    fn make_dir(&mut self, path: String) -> Result<(), Failure> {
        self.surroundings.files.make_dir(&path)
    }

    fn link(&mut self, path: String, target: String) -> Result<(), Failure> {
        self.surroundings.files.link(&path, &target)
    }

    fn remove(&mut self, path: String) -> Result<(), Failure> {
        self.surroundings.files.remove(&path)
    }
}

impl Sandbox {
    fn admit_message(&self, length: usize) -> Result<()> {
        let count = self.staged.facts.len()
            + self.staged.questions.len()
            + self.staged.model_questions.len();
        if length > limits::MESSAGE || count >= limits::MESSAGES {
            Err(Breach::Messages.into())
        } else {
            Ok(())
        }
    }
}

impl state::Host for Sandbox {
    fn load(&mut self) -> Result<Vec<u8>> {
        Ok(self.staged.state.as_ref().unwrap_or(&self.surroundings.state).clone())
    }

    fn save(&mut self, bytes: Vec<u8>) -> Result<()> {
        if bytes.len() > limits::STATE {
            return Err(Breach::State.into());
        }
        self.staged.state = Some(bytes);
        Ok(())
    }

    fn publish(&mut self, key: String, value: String) -> Result<()> {
        let held: usize =
            self.surroundings.facts.iter().map(|(key, value)| key.len() + value.len()).sum();
        if held > limits::STATE && !value.is_empty() {
            return Err(Breach::State.into());
        }
        self.admit_message(key.len() + value.len())?;
        self.surroundings.facts.insert(key.clone(), value.clone());
        self.staged.facts.push((key, value));
        Ok(())
    }

    fn fact(&mut self, key: String) -> Result<Option<String>> {
        Ok(self.surroundings.facts.get(&key).filter(|value| !value.is_empty()).cloned())
    }
}

impl ask::Host for Sandbox {
    fn model(&mut self, id: String, prompt: String) -> Result<bool> {
        self.admit_message(id.len() + prompt.len())?;
        let available = self.staged.model_questions.len() < self.surroundings.model_calls;
        if available {
            self.staged.model_questions.push((id, prompt));
        }
        Ok(available)
    }

    fn person(&mut self, id: String, question: String, options: Vec<String>) -> Result<bool> {
        self.admit_message(
            id.len()
                + question.len()
                + options.iter().map(|option| option.len() + 1).sum::<usize>(),
        )?;
        if self.surroundings.has_person {
            self.staged.questions.push(Question { policy: String::new(), id, question, options });
        }
        Ok(self.surroundings.has_person)
    }
}

impl calls::Host for Sandbox {
    fn describe(&mut self, tool: String, input: String) -> wit::ToolCall {
        let (input, around) = (json::parse(&input).unwrap_or_default(), &self.surroundings);
        let call =
            Call::describe_knowing(&tool, &input, around.files.folders.base(), &around.shell);
        wit::tool_call(String::new(), &call, None, &Default::default())
    }
}
