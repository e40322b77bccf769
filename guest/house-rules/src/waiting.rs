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
/// How an offer of further work begins.
const OFFERS: &str = "want me to|would you like|like me to|let me know whether";
/// These begin an offer only before one of [`SEQUELS`]; otherwise they ask for a decision.
const PROPOSALS: &str = "should i|shall i|can i|ready to|ok to|okay to";
/// What is done once the work is.
const SEQUELS: &str = "commit|push|also|pr|pull request|run the tests";
const FINISHED: &str = "done|finished|complete|completed|implemented|fixed|added|updated|changed|\
    removed|renamed|refactored|created|wrote|made|moved|replaced|applied|now|in place";
/// The work has come to a halt, whatever else the message says.
const HALTS: &str = "can't|cannot|couldn't|could not|unable|blocked|stuck|not sure|unsure|not yet|\
    haven't|not done|so far|before i|proceed|continue";

/// Its last paragraph of prose asks or requests something. A list of options may follow that.
pub fn waits_for_user(message: &str) -> bool {
    let prose: String = message.to_lowercase().split('`').step_by(2).collect();
    let lines = prose.lines().rev().map(str::trim);
    let lines = lines.skip_while(|line| line.is_empty());
    let options = lines.clone().take_while(|line| line.is_empty() || is_listed(line)).count();
    let paragraph = lines.clone().skip(options).take_while(|line| !line.is_empty());
    let mut closing = lines.take(options).chain(paragraph).flat_map(sentences);
    closing.any(|sentence| asks(sentence) && !is_offer(sentence, &prose))
}

fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let ends = line.match_indices(' ').map(|(at, _)| at);
    let ends = ends.filter(|&at| line[..at].ends_with(['.', '!', '?'])).chain([line.len()]);
    ends.scan(0, |start, end| Some(&line[std::mem::replace(start, end)..end]))
}

/// Whether one of the phrases is in the text, as whole words.
fn mentions(text: &str, phrases: &str) -> bool {
    let text = text.replace('’', "'");
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '\'');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let text = format!(" {} ", words.join(" "));
    phrases.split('|').any(|phrase| text.contains(&format!(" {phrase} ")))
}

/// An offer of further work after finished work, which waits for nothing.
fn is_offer(sentence: &str, message: &str) -> bool {
    let offers = mentions(sentence, OFFERS);
    let follows = match mentions(sentence, SEQUELS) {
        true => offers || mentions(sentence, PROPOSALS),
        false => {
            offers
                && !mentions(sentence, "or")
                && mentions(&message.replace(sentence, ""), FINISHED)
        }
    };
    follows && !mentions(sentence, "which|what|where|how") && !mentions(message, HALTS)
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
