//! The contract's imports, as host functions.

use extism_pdk::Memory;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bytes::{Bytes, encode};
use super::{Fallible, json_block};
use crate::ToolCall;
use crate::bindings::files::{Entry, Failure, WriteMode};
use crate::repo::{ChangedFile, Position, Unknown};

// SAFETY: each takes and returns an offset into the host's memory, and none touches ours.
#[link(wasm_import_module = "extism:host/user")]
unsafe extern "C" {
    safe fn files_read(arguments: u64) -> u64;
    safe fn files_stat(arguments: u64) -> u64;
    safe fn files_list_dir(arguments: u64) -> u64;
    safe fn files_write(arguments: u64) -> u64;
    safe fn files_make_dir(arguments: u64) -> u64;
    safe fn files_link(arguments: u64) -> u64;
    safe fn files_remove(arguments: u64) -> u64;
    safe fn state_load(arguments: u64) -> u64;
    safe fn state_save(arguments: u64) -> u64;
    safe fn state_publish(arguments: u64) -> u64;
    safe fn state_fact(arguments: u64) -> u64;
    safe fn ask_model(arguments: u64) -> u64;
    safe fn ask_person(arguments: u64) -> u64;
    safe fn repo_head(arguments: u64) -> u64;
    safe fn repo_changes(arguments: u64) -> u64;
    safe fn repo_committed(arguments: u64) -> u64;
    safe fn calls_describe(arguments: u64) -> u64;
}

fn call<T: DeserializeOwned>(function: extern "C" fn(u64) -> u64, arguments: impl Serialize) -> T {
    let input = json_block(&arguments);
    let output = Memory::from(function(input.offset()));
    let reply = serde_json::from_slice(&output.to_vec());
    input.free();
    output.free();
    reply.expect("a host function's reply does not fit the contract")
}

fn attempt<T: DeserializeOwned, E: DeserializeOwned>(
    function: extern "C" fn(u64) -> u64,
    arguments: impl Serialize,
) -> Result<T, E> {
    Fallible::result(call(function, arguments))
}

pub fn read(path: &str) -> Result<Vec<u8>, Failure> {
    attempt(files_read, [path]).map(|Bytes(bytes)| bytes)
}

pub fn stat(path: &str) -> Result<Entry, Failure> {
    attempt(files_stat, [path])
}

pub fn list_dir(path: &str) -> Result<Vec<Entry>, Failure> {
    attempt(files_list_dir, [path])
}

pub fn write(path: &str, contents: &[u8], mode: WriteMode) -> Result<(), Failure> {
    attempt(files_write, (path, encode(contents), mode))
}

pub fn make_dir(path: &str) -> Result<(), Failure> {
    attempt(files_make_dir, [path])
}

pub fn link(path: &str, target: &str) -> Result<(), Failure> {
    attempt(files_link, [path, target])
}

pub fn remove(path: &str) -> Result<(), Failure> {
    attempt(files_remove, [path])
}

pub fn load() -> Vec<u8> {
    call::<Bytes>(state_load, [(); 0]).0
}

pub fn save(bytes: &[u8]) {
    call(state_save, [encode(bytes)])
}

pub fn publish(key: &str, value: &str) {
    call(state_publish, [key, value])
}

pub fn fact(key: &str) -> Option<String> {
    call(state_fact, [key])
}

pub fn model(id: &str, prompt: &str) -> bool {
    call(ask_model, [id, prompt])
}

pub fn person(id: &str, question: &str, options: &[String]) -> bool {
    call(ask_person, (id, question, options))
}

pub fn head(folder: &str) -> Result<Position, Unknown> {
    attempt(repo_head, [folder])
}

pub fn changes(
    folder: &str,
    within: &[String],
    since: Option<&str>,
    with_ignored: bool,
) -> Result<Vec<ChangedFile>, Unknown> {
    attempt(repo_changes, (folder, within, since, with_ignored))
}

pub fn committed(path: &str, commit: &str) -> Result<Option<Vec<u8>>, Unknown> {
    attempt(repo_committed, [path, commit])
        .map(|file: Option<Bytes>| file.map(|Bytes(bytes)| bytes))
}

pub fn describe(tool: &str, input: &str) -> ToolCall {
    call(calls_describe, [tool, input])
}
