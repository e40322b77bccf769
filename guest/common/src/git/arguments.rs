/// A program's flags and operands, read as git and GNU tools read theirs.
///
/// Flags may be bundled, shortened, given `=value`, or taken back by a later `--no-…`. The `syntax`
/// lists options with spaces between: `f|force` has two spellings, `m|message=` takes a value, and
/// `S|gpg-sign?` takes one only when it is attached. Any other flag is taken to have no value.
#[derive(Clone, Debug, Default)]
pub struct Arguments<'a> {
    /// The words that are neither flags nor their values.
    pub operands: Vec<&'a str>,
    /// How many operands stand before `--`, if that is there.
    pub before_dashes: Option<usize>,
    flags: Vec<(Flag<'a>, Option<&'a str>)>,
    syntax: &'static str,
}

#[derive(Clone, Copy, Debug)]
struct Flag<'a> {
    /// The last of its spellings, without dashes and `no-`.
    name: &'a str,
    is_negated: bool,
    takes: Takes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Takes {
    Nothing,
    Attached,
    Value,
}

impl<'a> Flag<'a> {
    fn named(name: &'a str, takes: Takes) -> Self {
        let plain = name.strip_prefix("no-");
        Self { name: plain.unwrap_or(name), is_negated: plain.is_some(), takes }
    }

    fn declared(option: &'a str) -> Self {
        let takes = match option.as_bytes().last() {
            Some(b'=') => Takes::Value,
            Some(b'?') => Takes::Attached,
            _ => Takes::Nothing,
        };
        Self::named(spellings(option).last().unwrap_or(option), takes)
    }

    fn short(letter: &'a str, syntax: &'static str) -> Self {
        let option = syntax.split(' ').find(|option| spellings(option).any(|it| it == letter));
        option.map_or(Self::named(letter, Takes::Nothing), Self::declared)
    }

    fn long(word: &'a str, syntax: &'static str) -> Self {
        let written = Self::named(word, Takes::Nothing);
        let matching = |fits: fn(&str, &str) -> bool| {
            syntax.split(' ').filter(move |option| {
                let mut long = spellings(option).filter(|spelling| spelling.len() > 1);
                long.any(|it| fits(it.strip_prefix("no-").unwrap_or(it), written.name))
            })
        };
        let mut shortened = matching(|name, start| name.starts_with(start));
        let option = matching(|name, whole| name == whole)
            .next()
            .or_else(|| shortened.next().filter(|_| shortened.next().is_none()));
        match option.map(Self::declared) {
            Some(flag) if written.is_negated => Self { name: flag.name, ..written },
            Some(flag) => Self { is_negated: false, ..flag },
            None => written,
        }
    }
}

fn spellings(option: &str) -> impl Iterator<Item = &str> {
    option.trim_end_matches(['=', '?']).split('|')
}

impl<'a> Arguments<'a> {
    /// Reads the words after a program's name.
    pub fn read(words: impl IntoIterator<Item = &'a str>, syntax: &'static str) -> Self {
        let (mut read, mut words) = (Self { syntax, ..Self::default() }, words.into_iter());
        while let Some(word) = words.next() {
            read.take(word, &mut words);
        }
        read
    }

    /// Reads no further than the first operand, such as a subcommand.
    pub fn up_to_operand(words: &mut dyn Iterator<Item = &'a str>, syntax: &'static str) -> Self {
        let mut read = Self { syntax, ..Self::default() };
        while read.operands.is_empty()
            && let Some(word) = words.next()
        {
            read.take(word, words);
        }
        read
    }

    fn take(&mut self, word: &'a str, rest: &mut dyn Iterator<Item = &'a str>) {
        if self.before_dashes.is_some() || word == "-" || !word.starts_with('-') {
            self.operands.push(word);
        } else if word == "--" {
            self.before_dashes = Some(self.operands.len());
        } else if let Some(long) = word.strip_prefix("--") {
            let (name, value) = long.split_once('=').map_or((long, None), |(a, b)| (a, Some(b)));
            self.add(Flag::long(name, self.syntax), value, rest);
        } else {
            for (at, letter) in word.char_indices().skip(1) {
                let (letter, attached) = word[at..].split_at(letter.len_utf8());
                let flag = Flag::short(letter, self.syntax);
                if flag.takes != Takes::Nothing {
                    return self.add(flag, Some(attached).filter(|it| !it.is_empty()), rest);
                }
                self.flags.push((flag, None));
            }
        }
    }

    fn add(
        &mut self,
        flag: Flag<'a>,
        attached: Option<&'a str>,
        rest: &mut dyn Iterator<Item = &'a str>,
    ) {
        let value = attached.or_else(|| (flag.takes == Takes::Value).then(|| rest.next())?);
        self.flags.push((flag, value));
    }

    fn asked<'s>(&self, spelling: &'s str) -> Flag<'s> {
        match spelling.strip_prefix("--") {
            Some(long) => Flag::long(long, self.syntax),
            None => Flag::short(spelling.trim_start_matches('-'), self.syntax),
        }
    }

    /// Whether a flag such as `-f` or `--no-verify` is in force, in any of its spellings.
    pub fn has(&self, spelling: &str) -> bool {
        let asked = self.asked(spelling);
        let last = self.flags.iter().rfind(|(flag, _)| flag.name == asked.name);
        last.is_some_and(|(flag, _)| flag.is_negated == asked.is_negated)
    }

    /// Whether one of these flags is in force.
    pub fn has_any(&self, spellings: &[&str]) -> bool {
        spellings.iter().any(|spelling| self.has(spelling))
    }

    /// How often a flag is given.
    pub fn count(&self, spelling: &str) -> usize {
        let name = self.asked(spelling).name;
        self.flags.iter().filter(|(flag, _)| flag.name == name && !flag.is_negated).count()
    }

    /// The values given to a flag, in order.
    pub fn values(&self, spelling: &str) -> impl Iterator<Item = &'a str> {
        let name = self.asked(spelling).name;
        self.flags.iter().filter(move |(flag, _)| flag.name == name).filter_map(|(_, value)| *value)
    }

    /// The last value given to a flag.
    pub fn value(&self, spelling: &str) -> Option<&'a str> {
        self.values(spelling).last()
    }
}
