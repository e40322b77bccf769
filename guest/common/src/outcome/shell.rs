//! What the rest of a shell line does to a command's status and output.

use harness_policy::{Outcome, ToolCall};

/// The status that `make; echo "exit=$?"` prints. After a pipe, `$?` is only the filter's.
pub fn echoed_status(call: &ToolCall, output: &str) -> Option<Outcome> {
    let (echo, before) =
        call.invocations.split_last().filter(|(last, _)| last.program() == "echo")?;
    let text = echo.arguments().join(" ");
    let (opening, _) = text.split_once("${PIPESTATUS[0]}").or_else(|| {
        let earlier = call.detailed().take(before.len().saturating_sub(1));
        let ends_pipe = earlier.last().is_some_and(|(_, details)| details.piped);
        text.split_once("$?").filter(|_| !ends_pipe)
    })?;
    let status = output.lines().rev().take(4).find_map(|line| {
        let rest = line.strip_prefix(opening)?;
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<u8>().ok()
    })?;
    Some(if status == 0 { Outcome::Succeeded } else { Outcome::Failed })
}

/// Whether `head` may have cut off a failure that came after what passed.
pub fn lost_its_end(call: &ToolCall, output: &str) -> bool {
    call.invocations.iter().filter(|run| run.program() == "head").any(|head| {
        let mut numbers =
            head.arguments().iter().map(|word| word.trim_start_matches(['-', 'n']).parse());
        output.lines().count() >= numbers.find_map(Result::ok).unwrap_or(10)
    })
}
