use harness_policy::Result;
use policy_common::spelling;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules;

/// Each list adds to what is built in.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Safety {
    /// The rules that block, where they would ask.
    pub block: Vec<String>,
    /// Globs of files and folders that may be lost.
    #[schemars(extend("format" = "path"))]
    pub disposable: Vec<String>,
    /// Globs of files and folders that are never removed unasked.
    pub protected: Vec<String>,
    /// Globs of the devices that may be written.
    #[schemars(extend("format" = "path"))]
    pub scratch_disks: Vec<String>,
    /// Globs of the branches that may be force-pushed.
    pub force_push_branches: Vec<String>,
    /// Globs of the hooks that `SKIP=` may list.
    pub skippable_hooks: Vec<String>,
    /// Globs of the names of databases that may be dropped.
    pub scratch_databases: Vec<String>,
    /// Globs of files that hold secrets.
    pub secret_files: Vec<String>,
    /// Globs of files that hold none, whatever their names.
    #[schemars(extend("format" = "path"))]
    pub public_files: Vec<String>,
    /// Globs of the names of variables that hold secrets.
    pub secret_variables: Vec<String>,
    /// Globs of the names of variables that hold none.
    pub public_variables: Vec<String>,
    /// How further tokens begin. One is masked if it is at least 20 characters long.
    #[schemars(extend("format" = "token-prefixes"))]
    pub token_prefixes: Vec<String>,
}

impl Safety {
    pub fn check(&self) -> Result<()> {
        let names = rules::refusing();
        if let Some(name) = self.block.iter().find(|name| !names.contains(&name.as_str())) {
            let nearest = spelling::nearest(name, names).unwrap_or_default();
            return Err(format!("block: no rule `{name}` asks; did you mean `{nearest}`?").into());
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        match self.token_prefixes.iter().find(|it| it.is_empty() || !it.chars().all(is_plain)) {
            Some(prefix) => {
                Err(format!("tokenPrefixes: {prefix:?} must be letters, digits, `_` and `-`")
                    .into())
            }
            None => Ok(()),
        }
    }
}
