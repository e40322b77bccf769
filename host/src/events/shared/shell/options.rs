//! Tells a command's flags from its operands, as `getopt` does.

use super::is_among;

#[derive(Default)]
pub struct Options<'a> {
    /// With `-rf` as `-r` and `-f`.
    flags: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands stand before `--`.
    pub dashes: Option<usize>,
}

impl<'a> Options<'a> {
    /// `valued` lists the flags that take a value. One written `-i?` takes only the rest of its word.
    pub fn new(mut words: &'a [String], valued: &str) -> Self {
        let mut options = Self::default();
        loop {
            words = options.take_flags(words, valued);
            match words.split_first() {
                Some((operand, rest)) if options.dashes.is_none() => {
                    options.operands.push(operand);
                    words = rest;
                }
                _ => break,
            }
        }
        options.operands.extend(words.iter().map(String::as_str));
        options
    }

    /// For a program whose flags end at its first operand.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut options = Self::default();
        let rest = options.take_flags(words, valued);
        options.operands.extend(rest.iter().map(String::as_str));
        (options, rest)
    }

    /// Takes the flags at the start of `words`, and gives the rest.
    pub fn take_flags(&mut self, words: &'a [String], valued: &str) -> &'a [String] {
        let mut words = words.iter();
        while let Some(word) = words.as_slice().first().filter(|word| is_flag(word)) {
            words.next();
            let mut next = || words.next().map(String::as_str);
            match word.split_once('=') {
                _ if word == "--" => {
                    self.dashes = Some(self.operands.len());
                    break;
                }
                _ if is_among(word, valued) => self.flags.push((word.clone(), next())),
                Some((flag, value)) if word.starts_with("--") => {
                    self.flags.push((flag.to_owned(), Some(value)));
                }
                _ if word.starts_with("--") => self.flags.push((word.clone(), None)),
                _ => self.take_bundle(&word[1..], valued, next),
            }
        }
        words.as_slice()
    }

    fn take_bundle(
        &mut self,
        letters: &'a str,
        valued: &str,
        next: impl FnOnce() -> Option<&'a str>,
    ) {
        for (at, letter) in letters.char_indices() {
            let flag = format!("-{letter}");
            let rest = Some(&letters[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
            if is_among(&flag, valued) {
                return self.flags.push((flag, rest.or_else(next)));
            } else if is_among(&format!("{flag}?"), valued) {
                return self.flags.push((flag, rest));
            }
            self.flags.push((flag, None));
        }
    }

    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(flag, _)| is_among(flag, names))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        let named = self.flags.iter().filter(|(flag, _)| is_among(flag, names));
        named.filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    /// The operands after the script or pattern, which one of the flags may give instead.
    pub fn after_script(&self, flags: &str) -> &[&'a str] {
        self.operands.get(usize::from(!self.has(flags))..).unwrap_or_default()
    }
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}
