//! Whether a path that the shell has yet to expand could be a given one.

const MOST_ALTERNATIVES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The path itself, or something in it.
    Within,
    /// A folder that holds the path.
    Above,
    Apart,
}

pub fn is_pattern(word: &str) -> bool {
    word.contains(['*', '?', '[', '{', '$', '`'])
}

pub fn of(pattern: &str, path: &str) -> Reach {
    fn parts(path: &str) -> impl Iterator<Item = &str> {
        path.split('/').filter(|part| !part.is_empty())
    }
    // As in the shell, a wildcard passes over hidden names.
    let fits = |(part, name): (&str, &str)| {
        part == name
            || (is_pattern(part)
                && part.starts_with('.') == name.starts_with('.')
                && matches(part, name))
    };
    let reaches = alternatives(pattern).into_iter().map(|pattern| {
        match parts(&pattern).zip(parts(path)).all(fits) {
            false => Reach::Apart,
            true if parts(&pattern).count() < parts(path).count() => Reach::Above,
            true => Reach::Within,
        }
    });
    reaches.min_by_key(|&reach| reach as u8).unwrap_or(Reach::Apart)
}

/// `a{b,c}` as `ab` and `ac`.
fn alternatives(pattern: &str) -> Vec<String> {
    let (mut open, mut done) = (vec![pattern.to_owned()], Vec::new());
    while let Some(word) = open.pop() {
        let braces =
            word.split_once('}').and_then(|(head, tail)| Some((head.rsplit_once('{')?, tail)));
        match braces {
            Some(((head, list), tail))
                if list.contains(',') && open.len() + done.len() < MOST_ALTERNATIVES =>
            {
                open.extend(list.split(',').map(|choice| [head, choice, tail].concat()));
            }
            _ => done.push(word),
        }
    }
    done
}

/// Matches one name. A variable may stand for anything, and a class for any one character.
pub fn matches(pattern: &str, name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    // Whether the pattern so far can match the name's first so many characters.
    let mut ends = vec![false; name.len() + 1];
    ends[0] = true;
    let mut rest = pattern.chars().peekable();
    while let Some(mark) = rest.next() {
        match mark {
            '[' => drop(rest.find(|&c| c == ']')),
            '`' => drop(rest.find(|&c| c == '`')),
            '$' if rest.next_if(|&c| c == '{' || c == '(').is_some() => {
                rest.find(|&c| c == '}' || c == ')');
            }
            '$' => while rest.next_if(|&c| c.is_alphanumeric() || c == '_').is_some() {},
            _ => {}
        }
        if matches!(mark, '*' | '$' | '`') {
            let first = ends.iter().position(|&end| end).unwrap_or(ends.len());
            ends[first..].fill(true);
        } else {
            for at in (0..name.len()).rev() {
                ends[at + 1] = ends[at] && (matches!(mark, '?' | '[') || name[at] == mark);
            }
            ends[0] = false;
        }
    }
    ends[name.len()]
}
