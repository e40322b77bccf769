//! Takes apart the text that Gemini CLI shows the model.

use crate::events::ToolResult;

/// These lead a result that we have replaced, of which the model is first told that it was blocked.
const RAN: &str = "the call did run, and this is its result.\n";
const FAILED: &str = "the call failed, and this is its error.\n";
const UNTRUSTED: (&str, &str) = ("<untrusted_context>\n", "\n</untrusted_context>");
const CONTEXT: (&str, &str) = ("<hook_context>", "</hook_context>");
/// The lines that may follow a command's output, last first. The process ids differ at each call.
const TRAILERS: [&str; 4] =
    ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "];

/// What stands before a tool's own output, that output, and what follows it.
pub fn split<'a>(tool: &str, shown: &'a str) -> [&'a str; 3] {
    let inner = shown.strip_prefix(UNTRUSTED.0).and_then(|it| it.strip_suffix(UNTRUSTED.1));
    let (mut start, mut output) = inner.map_or((0, shown), |inner| (UNTRUSTED.0.len(), inner));
    if let Some(rest) = output.strip_prefix("Output: ").filter(|_| is_shell(tool)) {
        (start, output) = (start + output.len() - rest.len(), rest);
        for label in TRAILERS {
            let found = output.rsplit_once('\n').filter(|(_, last)| last.starts_with(label));
            output = found.map_or(output, |(before, _)| before);
        }
    }
    [&shown[..start], output, &shown[start + output.len()..]]
}

fn is_shell(tool: &str) -> bool {
    tool == "run_shell_command"
}

/// A command that fails is no error to it, and one that was cancelled or left running has no status.
pub fn complete(result: &mut ToolResult, shown: &str, is_error: bool) {
    let [before, output, after] = split(&result.tool, shown);
    (result.output, result.is_error) = (output.to_owned(), Some(is_error));
    if is_shell(&result.tool) && !is_error {
        let code = after.lines().find_map(|line| line.strip_prefix("Exit Code: ")?.parse().ok());
        let has_ended = before.ends_with("Output: ") && !after.contains("Signal: ");
        result.exit_code = code.or(has_ended.then_some(0));
        result.is_error = result.exit_code.map(|code| code != 0);
        if output == "(empty)" {
            result.output.clear();
        }
    }
}

/// A prompt or a result without what hooks have put before or after it.
pub fn without_context(text: &str) -> &str {
    let led = text.strip_prefix(CONTEXT.0).and_then(|rest| rest.split_once(CONTEXT.1));
    let text = led.map_or(text, |(_, rest)| rest.trim_start());
    let followed = text.strip_suffix(CONTEXT.1).and_then(|rest| rest.rsplit_once(CONTEXT.0));
    followed.map_or(text, |(rest, _)| rest.trim_end())
}

pub fn stand_in(shown: &str, is_error: bool, context: Option<String>) -> String {
    let context = context.map(|it| format!("\n\n{}{it}{}", CONTEXT.0, CONTEXT.1));
    [if is_error { FAILED } else { RAN }, shown, &context.unwrap_or_default()].concat()
}

/// The result in a stand-in, and whether it is an error.
pub fn read_stand_in(said: &str) -> Option<(&str, bool)> {
    let said = said.strip_prefix("Tool result blocked: ")?;
    said.strip_prefix(RAN).zip(Some(false)).or(said.strip_prefix(FAILED).zip(Some(true)))
}
