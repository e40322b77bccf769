//! A skill's rows in a project's Markdown tables.

use harness_policy::{Context, Result, files};
use policy_common::markdown::{self, Document};
use policy_common::{secrets, text};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::commands::Run;
use super::words::words;

#[derive(Serialize, JsonSchema)]
pub struct TableRow {
    path: String,
    line: usize,
    /// Each cell's text, by its column's name.
    cells: Map<String, Value>,
}

/// The tables of a Markdown file.
pub struct Tables<'a> {
    path: &'a str,
    text: String,
    document: Document,
}

impl<'a> Tables<'a> {
    pub fn read(cx: &Context, path: &'a str) -> Result<Option<Self>> {
        let contents = match files::read(&cx.absolute(path)) {
            Err(error) if error.is_not_found() => return Ok(None),
            contents => contents?,
        };
        let text = text::decode(&contents).map_err(|error| format!("{path}: {error}"))?.to_owned();
        Ok(Some(Self { path, document: markdown::parse(&text, 0), text }))
    }

    pub fn rows_for(&self, name: &str, tool: &str, runs: &[Run]) -> Vec<TableRow> {
        let subcommands: Vec<_> = runs.iter().map(Run::subcommand).collect();
        let names_command = |cell: &String| {
            let all: Vec<_> = cell.split_whitespace().collect();
            let after_tool =
                all.iter().position(|word| *word == tool).map_or(&all[..], |at| &all[at + 1..]);
            let named: Vec<_> = after_tool
                .iter()
                .copied()
                .take_while(|word| word.starts_with(char::is_alphabetic))
                .collect();
            !named.is_empty() && subcommands.iter().any(|subcommand| subcommand.starts_with(&named))
        };
        let rows = self
            .document
            .tables
            .iter()
            .flat_map(|table| table.rows.iter().map(move |row| (table, row)));
        let own = rows.filter(|(_, row)| {
            words(&self.text, row.span.clone()).iter().any(|word| word.text == name)
                || row.cells.iter().any(names_command)
        });
        own.map(|(table, row)| TableRow {
            path: self.path.to_owned(),
            line: text::line_number(&self.text, row.span.start),
            cells: table
                .header
                .cells
                .iter()
                .cloned()
                .zip(row.cells.iter().map(|cell| secrets::mask(cell).into()))
                .collect(),
        })
        .collect()
    }
}
