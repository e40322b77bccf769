use fast_glob::glob_match;
use harness_policy::files;

/// An absolute path that may have wildcards.
pub struct Glob {
    pub text: String,
    /// A wildcard matches a leading dot, which in the shell it does not.
    pub takes_hidden: bool,
}

pub fn is_wild(part: &str) -> bool {
    part.contains(['*', '?', '['])
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !part.is_empty())
}

impl Glob {
    pub fn of_shell(text: String) -> Self {
        Self { text, takes_hidden: false }
    }

    pub fn of_tool(text: String) -> Self {
        Self { text, takes_hidden: true }
    }

    /// The part before the first wildcard.
    pub fn base(&self) -> String {
        let literal: Vec<&str> = parts(&self.text).take_while(|part| !is_wild(part)).collect();
        format!("/{}", literal.join("/"))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.reaches(path, false)
    }

    /// Whether the path matches, or a folder above it does.
    pub fn covers(&self, path: &str) -> bool {
        self.reaches(path, true)
    }

    fn fits(&self, glob: &str, name: &str) -> bool {
        let is_visible = self.takes_hidden || !name.starts_with('.') || glob.starts_with('.');
        // Brackets may be a name's own, as in `app/[id]`.
        glob == name || is_wild(glob) && is_visible && glob_match(glob, name)
    }

    fn reaches(&self, path: &str, from_above: bool) -> bool {
        let names: Vec<&str> = parts(path).collect();
        // How many names the glob's parts so far can have taken, in rising order.
        let mut taken = vec![0];
        for glob in parts(&self.text) {
            let Some(&fewest) = taken.first() else { return false };
            let hidden = |at: &usize| !self.takes_hidden && names[*at].starts_with('.');
            taken = match glob {
                "**" => {
                    (fewest..=(fewest..names.len()).find(hidden).unwrap_or(names.len())).collect()
                }
                _ => {
                    let fits = |at: &&usize| names.get(**at).is_some_and(|it| self.fits(glob, it));
                    taken.iter().filter(fits).map(|at| at + 1).collect()
                }
            };
        }
        taken.last().is_some_and(|most| from_above || *most == names.len())
    }

    /// What is on disk at the first wildcard, or at the path if it has none.
    pub fn on_disk(&self) -> Vec<String> {
        let base = self.base();
        let Some(glob) = parts(&self.text).find(|part| is_wild(part)) else {
            let is_missing = files::stat(&base).is_err_and(|error| error.is_not_found());
            return if is_missing { Vec::new() } else { vec![base] };
        };
        let entries = files::list_dir(&base).unwrap_or_default().into_iter();
        let path = |name: &str| format!("{}/{name}", base.trim_end_matches('/'));
        let is_last = name_count(&base) + 1 == name_count(&self.text);
        let may_match = |entry: &files::Entry| match entry.is_dir() || is_last {
            true => self.fits(glob, &entry.name),
            false => self.matches(&path(&entry.name)),
        };
        entries.filter(may_match).map(|entry| path(&entry.name)).collect()
    }
}

fn name_count(path: &str) -> usize {
    parts(path).count()
}
