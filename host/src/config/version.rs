//! The least version of the host that a configuration names.

pub const THIS: &str = env!("CARGO_PKG_VERSION");

/// `1`, `1.2` or `1.2.3`.
pub fn parse(text: &str) -> Option<[u64; 3]> {
    let mut numbers = [0; 3];
    for (at, part) in text.split('.').enumerate() {
        *numbers.get_mut(at)? = part.parse().ok()?;
    }
    Some(numbers)
}

pub fn is_later_than_this(text: &str) -> bool {
    parse(text) > THIS.split(['-', '+']).next().and_then(parse)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_their_numbers() {
        assert!(parse("0.10") > parse("0.9.12") && parse("2") == parse("2.0.0"));
        assert_eq!(["", "1.", "v1", ">=1", "1.2.3.4"].map(parse), [None; 5]);
        assert_eq!([THIS, "0", "999"].map(is_later_than_this), [false, false, true]);
    }
}
