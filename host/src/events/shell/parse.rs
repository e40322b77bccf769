//! Calls the shell parser, within what it can bear.

use std::num::IntErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};

use brush_parser::ast::CompoundList;
use brush_parser::{ParserOptions, Token};

/// The parser backtracks and recurses, so lines past these bounds are only split into words.
const MAX_SUBSTITUTIONS: usize = 400;
pub const MAX_NESTING: usize = 8;
const MAX_LENGTH: usize = 1 << 20;

fn nesting(tokens: &[Token]) -> usize {
    let depths = tokens.iter().scan(0_usize, |depth, token| {
        match token.to_str() {
            "(" | "{" | "[[" | "if" | "case" | "do" => *depth += 1,
            ")" | "}" | "]]" | "fi" | "esac" | "done" => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

pub fn line(line: &str) -> Option<Vec<CompoundList>> {
    if line.len() > MAX_LENGTH
        || line.matches("$(").count() + line.matches("${").count() > MAX_SUBSTITUTIONS
    {
        return None;
    }
    let options = ParserOptions::default();
    // A final backslash takes the first newline, and without one the tokenizer never ends after `<<''`.
    let mut tokens = attempt(|| {
        brush_parser::uncached_tokenize_str(&format!("{line}\n\n"), &options.tokenizer_options())
    })?;
    if nesting(&tokens) > MAX_NESTING {
        return None;
    }
    tokens.iter_mut().for_each(quote_long_number);
    Some(attempt(|| brush_parser::parse_tokens(&tokens, &options))?.complete_commands)
}

/// In `echo 1735000000000>file` the number is an argument, which the parser would take for a descriptor.
fn quote_long_number(token: &mut Token) {
    if let Token::Word(word, _) = token
        && word.bytes().all(|byte| byte.is_ascii_digit())
        && word.parse::<i32>().is_err_and(|error| *error.kind() == IntErrorKind::PosOverflow)
    {
        *word = format!("'{word}'");
    }
}

/// The parser panics on some input, and a hook that dies lets the call run unchecked.
pub fn attempt<T, E>(parse: impl FnOnce() -> Result<T, E>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(parse)).ok()?.ok()
}
