//! Whether an agent's last message waits for the user, or claims to be done.

const REQUESTS: [&str; 11] = [
    "please confirm",
    "please provide",
    "please choose",
    "please tell me",
    "let me know which",
    "let me know whether",
    "let me know how you",
    "waiting for your",
    "i need your",
    "i need you to",
    "before i continue",
];
/// They close finished work, and wait for nothing.
const COURTESIES: [&str; 3] = ["anything else", "any questions", "any other"];

/// Its last paragraph of prose asks or requests something. A list of options may follow that.
pub fn waits_for_user(message: &str) -> bool {
    let prose: String = message.to_lowercase().split('`').step_by(2).collect();
    let lines = prose.lines().rev().map(str::trim);
    let lines = lines.skip_while(|line| line.is_empty());
    let options = lines.clone().take_while(|line| line.is_empty() || is_listed(line)).count();
    let paragraph = lines.clone().skip(options).take_while(|line| !line.is_empty());
    lines.take(options).chain(paragraph).any(asks)
}

fn is_listed(line: &str) -> bool {
    let marker = line.split(' ').next().unwrap_or_default();
    matches!(marker, "-" | "*" | "•") || marker.len() <= 3 && marker.ends_with(['.', ')'])
}

fn asks(line: &str) -> bool {
    let is_question = |word: &str| word.trim_end_matches(['*', '_', ')']).ends_with(['?', '？']);
    (line.split(' ').any(is_question) || REQUESTS.iter().any(|it| line.contains(it)))
        && !COURTESIES.iter().any(|it| line.contains(it))
}
