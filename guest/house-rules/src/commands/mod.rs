//! `house-rules test` and `house-rules try`. Neither runs anything.

pub mod test;
mod try_line;

use harness_policy::{Arguments, Command, Context, Reply, Result, ToolCall};
use serde_json::json;

use crate::line::Line;
use crate::report::Report;
use crate::require::{self, Due};
use crate::settings::{HouseRules, Rule};
use crate::triggers;

const NO_RULES: &str = "there are no house rules; write them in .harness/house-rules.toml";

pub fn declared() -> [Command; 2] {
    let show = "Show what the host reads in a shell line, and which rules match it";
    [
        Command::new::<test::Test>("test", "Run each rule's `stops` and `passes`"),
        Command::new::<try_line::Try>("try", show).positional("line"),
    ]
}

pub fn run(rules: &HouseRules, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
    match name {
        "test" => test::run(rules, cx),
        "try" => try_line::run(rules, cx, &arguments.parse()?),
        _ => Err(format!("there is no command `{name}`").into()),
    }
}

fn shell(line: &str) -> ToolCall {
    ToolCall::describe("bash", &json!({"command": line}))
}

/// As before a call, with every check due.
fn judge<'a>(cx: &Context, rule: Rule<'a>, line: &Line, report: &mut Report<'a>) -> Result<()> {
    require::hold(cx, rule, line, Some(&Due::after("a file".to_owned())), report);
    triggers::judge(cx, rule, line, &[], report)
}
