use std::fs;

use anyhow::Result;
use serde_json::Value;

use super::package::Package;
use super::{Adapter, extension_file, settings_file};
use crate::harnesses::doctor::{Examination, read_json};
use crate::harnesses::install::InJson;
use crate::harnesses::{Harness, Scope};

pub fn examine(found: &mut Examination) -> Result<()> {
    for scope in found.scopes() {
        let settings = read_json(&settings_file(&scope))?;
        // `pi install` may have added the package too, from any folder.
        let packages = settings.get("/packages").and_then(Value::as_array).into_iter().flatten();
        let mut manifests = packages
            .filter_map(|package| package.get("source").unwrap_or(package).as_str())
            .filter_map(|source| {
                read_json(&Adapter.folder(&scope).join(source).join("package.json")).ok()
            });
        let program = manifests
            .find_map(|manifest| Some(manifest.get("/harnessHost/command")?.as_str()?.to_owned()));

        let is_listed = !Package.find(&settings).is_empty();
        match &program {
            Some(program) => found.check_program(program, found.run_install(&scope)),
            None if is_listed => found.problem(
                format!("the package that {} names is missing", settings_file(&scope).display()),
                found.run_install(&scope),
            ),
            None => {}
        }
        let is_first = found.sources.is_empty();
        if program.is_some() || is_listed {
            found.sources.push(settings_file(&scope).display().to_string());
        }
        found.check_script(&extension_file(&scope), &scope)?;
        let is_only = is_first && scope.is_project() && !found.sources.is_empty();
        if is_only && !is_trusted(&scope, &found.user)? {
            found.problem(
                "pi does not trust this project, so a headless run skips our extension without a word",
                "start pi here and trust the project, or pass it --approve, or run `harness-host install pi --user`",
            );
        }
    }
    found.check_start_folder();
    Ok(())
}

fn is_trusted(project: &Scope, user: &Scope) -> Result<bool> {
    let saved = read_json(&Adapter.folder(user).join("trust.json"))?;
    let nearest = fs::canonicalize(project.root())?
        .ancestors()
        .find_map(|folder| saved.get("")?.get(folder.to_str()?)?.as_bool());
    let by_default = read_json(&settings_file(user))?
        .get("/defaultProjectTrust")
        .is_some_and(|choice| choice == "always");
    Ok(nearest.unwrap_or(by_default))
}
