//! Turns a shell word into the text that the program gets, as far as the line itself tells.

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, Parameter, ParameterExpr, TildeExpr, WordPiece, WordPieceWithSource,
};

use super::parse::attempt;
use super::syntax::Walk;
use crate::events::path;

/// The word parser's time doubles with each open bracket.
const MAX_BRACKETS: usize = 6;
/// Longer values are left as written, or `a=$a$a` over and over would fill the memory.
const MAX_VARIABLE: usize = 4096;

/// Also walks the commands that the word substitutes.
pub fn expand(walk: &mut Walk, word: &str) -> String {
    if !word.contains(['\'', '"', '\\', '$', '`', '~']) {
        return word.to_owned();
    }
    let pieces = (!too_deep(word))
        .then(|| attempt(|| word::parse(word, &ParserOptions::default())))
        .flatten();
    match pieces {
        Some(pieces) => join(walk, word, &pieces),
        None => brush_parser::unquote_str(word),
    }
}

fn too_deep(word: &str) -> bool {
    let mut depth = 0_usize;
    word.contains('$')
        && word.bytes().any(|byte| {
            match byte {
                b'(' | b'{' | b'[' => depth += 1,
                b')' | b'}' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth > MAX_BRACKETS
        })
}

fn join(walk: &mut Walk, word: &str, pieces: &[WordPieceWithSource]) -> String {
    let mut text = String::new();
    for piece in pieces {
        let as_written = word.get(piece.start_index..piece.end_index).unwrap_or_default();
        match &piece.piece {
            WordPiece::Text(plain)
            | WordPiece::SingleQuotedText(plain)
            | WordPiece::AnsiCQuotedText(plain) => text.push_str(plain),
            WordPiece::DoubleQuotedSequence(inner)
            | WordPiece::GettextDoubleQuotedSequence(inner) => text += &join(walk, word, inner),
            WordPiece::EscapeSequence(escape) => {
                text.push_str(escape.strip_prefix('\\').unwrap_or(escape))
            }
            WordPiece::TildeExpansion(TildeExpr::Home) => text += &path::text(&walk.home),
            WordPiece::ParameterExpansion(ParameterExpr::Parameter {
                parameter: Parameter::Named(name),
                indirect: false,
            }) => match walk.variables.get(name) {
                Some(value) if value.len() <= MAX_VARIABLE => text.push_str(value),
                None if name == "PWD" => text += &path::text(&walk.cwd),
                _ => text.push_str(as_written),
            },
            WordPiece::CommandSubstitution(line)
            | WordPiece::BackquotedCommandSubstitution(line) => {
                walk.subshell(|walk| walk.line(line));
                if line.trim() == "pwd" {
                    text += &path::text(&walk.cwd)
                } else {
                    text.push_str(as_written)
                }
            }
            _ => text.push_str(as_written),
        }
    }
    text
}
