//! A harness as a word on the command line.

use clap::builder::{PossibleValue, PossibleValuesParser, Resettable, StyledStr, TypedValueParser};

use crate::harnesses::{self, AnyHarness};

pub fn any() -> impl TypedValueParser<Value = AnyHarness> {
    one_of(harnesses::ALL.iter().copied())
}

pub fn one_of(
    choices: impl Iterator<Item = AnyHarness>,
) -> impl TypedValueParser<Value = AnyHarness> {
    let value = |harness: AnyHarness| {
        let (name, title) = (harness.name(), harness.title());
        PossibleValue::new(name).help(Resettable::from(
            (!title.eq_ignore_ascii_case(name)).then(|| StyledStr::from(title)),
        ))
    };
    PossibleValuesParser::new(choices.map(value))
        .try_map(|name| harnesses::named(&name).ok_or("no such harness"))
}

/// The harnesses' titles, for a sentence.
pub fn titles(harnesses: impl Iterator<Item = AnyHarness>) -> String {
    crate::text::listed(harnesses.map(|harness| harness.title()), "or")
}
