//! A path that a call writes, and whether that reaches a given one.

/// What the host lists as written.
pub struct Target<'a> {
    /// As the call's `changes` have it.
    pub written: &'a str,
    /// As the workspace knows it.
    pub path: String,
    /// It is gone afterwards, with all that is in it.
    pub is_removed: bool,
    /// The shell has yet to expand its wildcards.
    pub is_pattern: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Inside,
    Itself,
    Above,
    Apart,
}

/// The patterns that one with `**` stands for, as deep as a Phase file lies.
pub fn at_each_depth(pattern: String) -> Vec<String> {
    match pattern.split_once("/**/") {
        Some((root, rest)) => (0..4).map(|n| format!("{root}/{}{rest}", "*/".repeat(n))).collect(),
        None => vec![pattern],
    }
}

impl Target<'_> {
    /// False for a pattern such as `*.bak`, which passes over a store's files and folders.
    pub fn may_name_a_record(&self) -> bool {
        !self.is_pattern || self.path.ends_with('*') || self.path.ends_with(".json")
    }

    pub fn reach(&self, path: &str) -> Reach {
        // A name is first compared as it stands, as the workspace's own may look like a pattern.
        // As in the shell, a wildcard passes over hidden names.
        let fits = |(part, name): (&str, &str)| {
            part == name
                || (self.is_pattern
                    && !part.starts_with('!')
                    && part.starts_with('.') == name.starts_with('.')
                    && fast_glob::glob_match(part, name))
        };
        let [own, other] = [&self.path, path].map(|it| it.split('/').filter(|it| !it.is_empty()));
        if !own.clone().zip(other.clone()).all(fits) {
            return Reach::Apart;
        }
        match own.count().cmp(&other.count()) {
            std::cmp::Ordering::Greater => Reach::Inside,
            std::cmp::Ordering::Equal => Reach::Itself,
            std::cmp::Ordering::Less => Reach::Above,
        }
    }
}
