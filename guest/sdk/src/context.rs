use crate::Context;

impl Context {
    /// A granted environment variable, unless it is unset or empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        let (_, value) = self.env.iter().find(|(key, _)| key == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    /// Whether a person, not an agent or a model, runs this command or gives this answer.
    pub fn by_person(&self) -> bool {
        self.caller.as_deref() == Some("person")
    }

    /// A path below the workspace without that prefix; any other as it is.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        let below = path.strip_prefix(&self.workspace).and_then(|rest| rest.strip_prefix('/'));
        below.unwrap_or(path)
    }

    /// A path made absolute from `~` or the workspace, without `.` and `..`. Links are not followed.
    pub fn absolute(&self, path: &str) -> String {
        let (base, rest) = match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => (self.home.as_str(), rest),
            _ if path.starts_with('/') => ("", path),
            _ => (self.workspace.as_str(), path),
        };
        let mut parts = Vec::new();
        for part in base.split('/').chain(rest.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        format!("/{}", parts.join("/"))
    }
}
