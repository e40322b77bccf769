//! Asks a model through a program.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command};

use anyhow::{Context, Result, ensure};

use super::{DISABLE_VARIABLE, Model};
use crate::{limits, process};

pub fn ask(model: &Model, prompt: &str) -> Result<String> {
    let (program, arguments) = model.command.split_first().context("no command is set")?;
    // Files, so that neither side can block on a full pipe.
    let (mut input, output, errors) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(prompt.as_bytes())?;
    input.rewind()?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env(DISABLE_VARIABLE, "1")
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?);
    let status = process::within(model.timeout(), &mut command, Child::wait)
        .with_context(|| format!("cannot run {program}"))?;
    let (answer, errors) = (contents(output)?, contents(errors)?);
    ensure!(status.success(), "{program} ended with {status}{}", quoted(&[&answer, &errors]));
    ensure!(!answer.trim().is_empty(), "{program} printed no answer{}", quoted(&[&errors]));
    Ok(answer)
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits::MB as u64).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn quoted(texts: &[&str]) -> String {
    let said = texts.iter().map(|text| text.trim()).filter(|text| !text.is_empty());
    said.flat_map(|text| [": ", text]).collect()
}
