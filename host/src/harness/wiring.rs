//! What a harness's settings must say for it to call this program.
//!
//! The plugin and the pi package under `integrations/` are the one source of that.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use super::Harness;
use crate::assets;

/// The program's name, which is also that of its MCP server, plugin and pi package.
pub const NAME: &str = "harness-host";

/// A file below `integrations/`.
pub fn integration(path: &str) -> Result<&'static [u8]> {
    let found = assets::under("integrations").find(|(name, _)| *name == path);
    Ok(found.with_context(|| format!("this build lacks integrations/{path}"))?.1)
}

/// A harness that runs a process for each event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Hooked {
    /// Claude Code
    Claude,
    Codex,
}

impl Hooked {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => Harness::Claude.name(),
            Self::Codex => Harness::Codex.name(),
        }
    }

    /// `{"hooks": {EVENT: [GROUP]}}`, for Claude Code's settings or Codex's `hooks.json`.
    pub fn hook_settings(self, program: &str) -> Result<Value> {
        let mut settings: Value =
            serde_json::from_slice(integration(&format!("plugin/hooks/{}.json", self.name()))?)?;
        let command = shlex::try_join([program, "hook", self.name()])?;
        for groups in
            settings["hooks"].as_object_mut().into_iter().flat_map(|events| events.values_mut())
        {
            groups[0]["hooks"][0]["command"] = command.as_str().into();
        }
        Ok(settings)
    }

    /// The entry named [`NAME`] among the harness's MCP servers.
    pub fn mcp_server(self, program: &str) -> Result<Value> {
        let mut plugin: Value = serde_json::from_slice(integration(&format!(
            "plugin/.{}-plugin/plugin.json",
            self.name()
        ))?)?;
        let mut server = plugin["mcpServers"][NAME].take();
        server["command"] = program.into();
        Ok(server)
    }

    /// The program that a hook handler runs, if the handler is ours.
    pub fn program_of(self, handler: &Value) -> Option<String> {
        match shlex::split(handler["command"].as_str()?)?.as_slice() {
            [program, verb, name] if verb == "hook" && name == self.name() && is_ours(program) => {
                Some(program.clone())
            }
            _ => None,
        }
    }
}

/// The pi package, as paths within its folder and their contents.
pub fn pi_package(program: &str) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut manifest: Value = serde_json::from_slice(integration("pi/package.json")?)?;
    manifest["harnessHost"]["command"] = program.into();
    let mut files = vec![("package.json".into(), format!("{manifest:#}\n").into_bytes())];
    files.extend(embedded("integrations/pi/src", "src").chain(embedded("skills", "skills")));
    Ok(files)
}

/// The files of one of the repository's folders, by the paths that they get in `destination`.
pub fn embedded(
    folder: &str,
    destination: impl AsRef<Path>,
) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    assets::under(folder)
        .map(move |(path, contents)| (destination.as_ref().join(path), contents.to_vec()))
}

/// How settings should name this program: bare where PATH leads to it, so that they can be shared.
pub fn program() -> Result<String> {
    let this = env::current_exe()
        .and_then(fs::canonicalize)
        .context("cannot find this program's own path")?;
    if find_program(NAME).and_then(|found| fs::canonicalize(found).ok()).as_ref() == Some(&this) {
        return Ok(NAME.to_owned());
    }
    Ok(this.to_str().with_context(|| format!("{} is not a UTF-8 path", this.display()))?.to_owned())
}

/// Finds a program as a shell would.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
    };
    if name.contains('/') {
        return Some(name.into()).filter(is_program);
    }
    env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join(name)).find(is_program)
}

/// Whether `program` names some copy of harness-host.
pub fn is_ours(program: &str) -> bool {
    let name = Path::new(program).file_name();
    name == Some(NAME.as_ref()) || env::current_exe().is_ok_and(|this| this.file_name() == name)
}
