//! Brace expansion: `a{b,c}` and `{1..3}`.

use super::super::syntax::{Part, Word};

const MAX_WORDS: usize = 1024;
const MAX_LENGTH: usize = 2048;

/// A word in a form that can be cut anywhere outside quotes.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Bare(char),
    Whole(&'a Part),
}

pub fn are_in(word: &Word) -> bool {
    word.0.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{')))
}

/// None if there would be too many words.
pub fn expand(word: &Word) -> Option<Vec<Vec<Piece<'_>>>> {
    let mut pieces = Vec::new();
    for part in &word.0 {
        match part {
            Part::Bare(text) => pieces.extend(text.chars().map(Piece::Bare)),
            part => pieces.push(Piece::Whole(part)),
        }
    }
    if pieces.len() > MAX_LENGTH {
        return None;
    }
    let (mut done, mut waiting) = (Vec::new(), vec![pieces]);
    while let Some(pieces) = waiting.pop() {
        let Some((open, close, choices)) = first_group(&pieces) else {
            done.push(pieces);
            continue;
        };
        if done.len() + waiting.len() + choices.len() > MAX_WORDS {
            return None;
        }
        let (before, after) = (&pieces[..open], &pieces[close + 1..]);
        waiting.extend(choices.iter().rev().map(|choice| [before, choice, after].concat()));
    }
    Some(done)
}

type Choices<'a> = Vec<Vec<Piece<'a>>>;

/// Where the leftmost braces that expand open and close, and what they stand for.
fn first_group<'a>(pieces: &[Piece<'a>]) -> Option<(usize, usize, Choices<'a>)> {
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (at, piece) in pieces.iter().enumerate() {
        match (piece, open.last_mut()) {
            (Piece::Bare('{'), _) => open.push(vec![at]),
            (Piece::Bare(','), Some(cuts)) => cuts.push(at),
            (Piece::Bare('}'), Some(cuts)) => {
                cuts.push(at);
                groups.extend(open.pop());
            }
            _ => {}
        }
    }
    groups.sort();
    groups.into_iter().find_map(|cuts| {
        let choices = match cuts[..] {
            [open, close] => sequence(&pieces[open + 1..close])?,
            _ => cuts.windows(2).map(|cut| pieces[cut[0] + 1..cut[1]].to_vec()).collect(),
        };
        Some((cuts[0], *cuts.last()?, choices))
    })
}

fn sequence<'a>(inside: &[Piece]) -> Option<Choices<'a>> {
    let plain = |piece: &Piece| match piece {
        Piece::Bare(c) if *c != '{' => Some(*c),
        _ => None,
    };
    let text: String = inside.iter().map(plain).collect::<Option<_>>()?;
    let (from, to, step) = match text.split("..").collect::<Vec<_>>()[..] {
        [from, to] => (from, to, 1),
        [from, to, step] => (from, to, step.parse::<i32>().ok()?.unsigned_abs().max(1)),
        _ => return None,
    };
    let letter = |end: &str| end.parse::<char>().ok().filter(char::is_ascii_alphabetic);
    let letters = letter(from).zip(letter(to)).map(|(from, to)| (from as i32, to as i32));
    let (first, last) = letters.or_else(|| from.parse().ok().zip(to.parse().ok()))?;
    let is_padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { from.len().max(to.len()) } else { 0 };
    let offsets = (0..=i64::from(first.abs_diff(last))).step_by(step as usize).take(MAX_WORDS + 1);
    let values =
        offsets.map(|offset| i64::from(first) + if first < last { offset } else { -offset });
    let texts = values.map(|value| match letters {
        Some(_) => char::from(value as u8).to_string(),
        None => format!("{value:0width$}"),
    });
    Some(texts.map(|text| text.chars().map(Piece::Bare).collect()).collect())
}
