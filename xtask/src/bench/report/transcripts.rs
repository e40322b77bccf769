//! Made-up Claude Code and Codex transcripts, shaped like real ones.
//!
//! The mix of tools, the sizes of their outputs and the calls for each prompt are those of 64 real everyday
//! sessions, and a line has the keys that the real program writes. Thoughts, images and bookkeeping are left
//! out. They cost `report` almost nothing, so they would flatter it.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::host::repository;

/// The bytes of output at the middle of each tenth of a tool's calls.
type Sizes = [usize; 10];
const BASH: Sizes = [16, 47, 92, 170, 278, 425, 650, 995, 1621, 6920];
const READ: Sizes = [447, 986, 1355, 1848, 4481, 5216, 6009, 7280, 12839, 31024];
const GREP: Sizes = [16, 42, 97, 195, 303, 468, 803, 1371, 4334, 6882];
const EXEC: Sizes = [0, 58, 120, 298, 767, 1586, 4859, 6766, 9469, 17287];
/// Of the text that an edit takes out, and of the text that it puts in.
const EDIT_BYTES: usize = 600;
const CALLS_A_PROMPT: usize = 14;
const UUID: &str = "e37f265b-612a-4add-9949-420776569c6c";

/// `@` stands for a file.
const LINES: [&str; 12] = [
    "cargo test --workspace -- @ 2>&1 | tail -n 40",
    "git status --short && git diff --stat -- @",
    "sed -n '1,220p' @",
    "rg -n 'fn (read|write)' @ src/ | head -50",
    "npm run lint -- @ && npm run typecheck",
    "git log --oneline -10 -- @",
    "go build ./... 2>&1 && go vet @",
    "git add @ && git commit -m \"$(cat <<'EOF'\nRead the header once\n\nIt was parsed for each record.\nEOF\n)\"",
    "ls -la $(dirname @) && wc -l @",
    "nl -ba @ | sed -n '40,160p'",
    "python3 - <<'EOF'\nimport json\nprint(len(json.load(open('@'))))\nEOF",
    "rm -f /tmp/check.log; make check FILE=@ > /tmp/check.log 2>&1; tail -20 /tmp/check.log",
];

struct Writer<'a> {
    /// Real source code, for its escapes and its lengths of line.
    prose: &'a str,
    cwd: &'a Path,
    is_codex: bool,
    seed: u64,
    second: usize,
    lines: String,
}

impl<'a> Writer<'a> {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.seed >> 33) as usize % bound
    }

    fn text(&mut self, bytes: usize) -> &'a str {
        let start = self.below(self.prose.len() - bytes);
        &self.prose[start..start + bytes]
    }

    fn output(&mut self, sizes: Sizes) -> &'a str {
        let bytes = sizes[self.below(sizes.len())];
        self.text(bytes)
    }

    fn line(&mut self, mut line: Value) {
        self.second += 1;
        let (day, second) = (self.second / 86_400, self.second % 86_400);
        let date = format!("2026-{:02}-{:02}", 1 + day / 28 % 12, 1 + day % 28);
        let time = format!("{:02}:{:02}:{:02}", second / 3_600, second / 60 % 60, second % 60);
        line["timestamp"] = format!("{date}T{time}.000Z").into();
        let _ = writeln!(self.lines, "{line}");
    }

    fn claude(&mut self, kind: &str, message: Value, response: Option<Value>) {
        let mut line = json!({
            "parentUuid": UUID, "isSidechain": false, "promptId": UUID, "type": kind, "message": message,
            "uuid": UUID, "userType": "external", "entrypoint": "cli", "cwd": self.cwd, "sessionId": UUID,
            "version": "2.1.358", "gitBranch": "main",
        });
        if let Some(response) = response {
            (line["toolUseResult"], line["sourceToolAssistantUUID"]) = (response, UUID.into());
        }
        self.line(line);
    }

    fn claude_reply(&mut self, block: Value, stop_reason: &str) {
        let message = json!({
            "id": format!("msg_{}", self.second), "type": "message", "role": "assistant", "model": "a-model",
            "content": [block], "stop_reason": stop_reason, "stop_details": null,
            "usage": {
                "input_tokens": 4, "cache_creation_input_tokens": 900, "cache_read_input_tokens": 60_000,
                "output_tokens": 200, "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
                "service_tier": "standard", "inference_geo": "", "iterations": [], "speed": "standard",
                "cache_creation": {"ephemeral_1h_input_tokens": 900, "ephemeral_5m_input_tokens": 0},
            },
        });
        self.claude("assistant", message, None);
    }

    /// A response that is a string is an error.
    fn claude_call(&mut self, tool: &str, input: Value, shown: &str, response: Value) {
        let id = format!("toolu_{}", self.second);
        self.claude_reply(
            json!({"type": "tool_use", "id": id, "name": tool, "input": input}),
            "tool_use",
        );
        let result = json!({"tool_use_id": id, "type": "tool_result", "content": shown, "is_error": response.is_string()});
        self.claude("user", json!({"role": "user", "content": [result]}), Some(response));
    }

    fn codex(&mut self, kind: &str, payload: Value) {
        self.line(json!({"ordinal": self.second, "type": kind, "payload": payload}));
    }

    fn codex_call(&mut self, mut call: Value, mut item: Value, shown: String) {
        let id = format!("call_{}", self.second);
        let kind = format!("{}_output", call["type"].as_str().unwrap_or_default());
        (call["call_id"], item["id"]) = (id.as_str().into(), id.as_str().into());
        let used = json!({
            "input_tokens": self.second, "cached_input_tokens": 0, "output_tokens": 200,
            "reasoning_output_tokens": 0, "total_tokens": self.second + 200,
        });
        self.codex("response_item", call);
        self.codex(
            "event_msg",
            json!({"type": "item_completed", "thread_id": UUID, "turn_id": UUID, "item": item}),
        );
        self.codex("response_item", json!({"type": kind, "call_id": id, "output": shown}));
        let info = json!({"total_token_usage": used, "last_token_usage": used, "model_context_window": 258_400});
        self.codex("event_msg", json!({"type": "token_count", "info": info, "rate_limits": null}));
    }

    fn shell(&mut self, line: &str, output: &str, code: u8) {
        if self.is_codex {
            let arguments =
                json!({"cmd": line, "workdir": self.cwd, "yield_time_ms": 1000}).to_string();
            let call =
                json!({"type": "function_call", "name": "exec_command", "arguments": arguments});
            let item = json!({
                "type": "CommandExecution", "command": ["/bin/bash", "-lc", line], "cwd": self.cwd,
                "parsed_cmd": [{"type": "unknown", "cmd": line}], "status": "completed",
                "aggregated_output": output, "exit_code": code, "duration": {"secs": 0, "nanos": 6372},
            });
            let shown = format!(
                "Wall time: 0.0100 seconds\nProcess exited with code {code}\nOutput:\n{output}"
            );
            return self.codex_call(call, item, shown);
        }
        let input =
            json!({"command": line, "description": "See how things stand after the change"});
        if code == 0 {
            let response =
                json!({"stdout": output, "stderr": "", "interrupted": false, "isImage": false});
            self.claude_call("Bash", input, output, response);
        } else {
            let shown = format!("Exit code {code}\n{output}");
            self.claude_call("Bash", input, &shown, format!("Error: {shown}").into());
        }
    }

    fn edit(&mut self, file: &str) {
        let (old, new) = (self.text(EDIT_BYTES), self.text(EDIT_BYTES));
        let diff = format!("-{}\n+{}", old.replace('\n', "\n-"), new.replace('\n', "\n+"));
        if self.is_codex {
            let patch =
                format!("*** Begin Patch\n*** Update File: {file}\n@@\n{diff}\n*** End Patch\n");
            let call = json!({"type": "custom_tool_call", "name": "apply_patch", "input": patch});
            let said = format!("Success. Updated the following files:\nM {file}\n");
            let changes = json!({file: {"type": "update", "unified_diff": diff}});
            let item = json!({"type": "FileChange", "changes": changes, "status": "completed", "stdout": said});
            return self.codex_call(
                call,
                item,
                format!("Exit code: 0\nWall time: 0 seconds\nOutput:\n{said}"),
            );
        }
        let response = json!({
            "filePath": file, "oldString": old, "newString": new, "originalFile": self.output(READ),
            "structuredPatch": [{"oldStart": 1, "newStart": 1, "lines": diff.lines().collect::<Vec<_>>()}],
            "userModified": false, "replaceAll": false,
        });
        let input = json!({"file_path": file, "old_string": old, "new_string": new});
        self.claude_call(
            "Edit",
            input,
            &format!("The file {file} has been updated successfully."),
            response,
        );
    }

    fn call(&mut self) {
        let file = format!("{}/src/part_{}.rs", self.cwd.display(), self.below(200));
        match (self.is_codex, self.below(100)) {
            (true, 0..10) | (false, 0..21) => self.edit(&file),
            (true, _) | (false, 21..57) => {
                let line = LINES[self.below(LINES.len())].replace('@', &file);
                let (output, fails) =
                    (self.output(if self.is_codex { EXEC } else { BASH }), self.below(16) == 0);
                self.shell(&line, output, fails.into());
            }
            (false, 57..79) => {
                let content = self.output(READ);
                let numbered =
                    content.lines().zip(1..).map(|(line, number)| format!("{number}\t{line}\n"));
                let response = json!({"type": "text", "file": {"filePath": file, "content": content, "startLine": 1}});
                self.claude_call(
                    "Read",
                    json!({"file_path": file}),
                    &numbered.collect::<String>(),
                    response,
                );
            }
            (false, 79..86) => {
                let (pattern, found) = (self.text(16), self.output(GREP));
                let response =
                    json!({"mode": "content", "numFiles": 0, "filenames": [], "content": found});
                self.claude_call(
                    "Grep",
                    json!({"pattern": pattern, "path": file, "output_mode": "content"}),
                    found,
                    response,
                );
            }
            (false, _) => {
                let input = json!({"taskId": self.second.to_string(), "status": "completed"});
                self.claude_call("TaskUpdate", input, "Updated the task", json!({"success": true}));
            }
        }
    }

    fn session(&mut self, has_loop: bool) {
        if self.is_codex {
            self.codex("session_meta", json!({"id": UUID, "cwd": self.cwd, "source": "cli"}));
        }
        for prompt in 0..=self.below(10) {
            let (asked, said) = (self.text(200), self.text(800));
            match self.is_codex {
                true => self.codex("event_msg", json!({"type": "user_message", "message": asked})),
                false => self.claude("user", json!({"role": "user", "content": asked}), None),
            }
            (0..self.below(2 * CALLS_A_PROMPT)).for_each(|_| self.call());
            if has_loop && prompt == 0 {
                (0..8).for_each(|_| {
                    self.shell("npm run build", "Error: Cannot find module 'money'", 1)
                });
            }
            match self.is_codex {
                true => self.codex(
                    "event_msg",
                    json!({"type": "task_complete", "last_agent_message": said}),
                ),
                false => self.claude_reply(json!({"type": "text", "text": said}), "end_turn"),
            }
        }
    }
}

/// Writes at least so many bytes of sessions that ran in `cwd`, and gives the files' names.
pub fn write(folder: &Path, cwd: &Path, bytes: usize) -> Result<Vec<String>> {
    let mut sources: Vec<_> =
        fs::read_dir(repository().join("host/src/jobs"))?.flatten().map(|it| it.path()).collect();
    sources.sort();
    let mut prose: String = sources.iter().flat_map(fs::read_to_string).collect();
    prose.retain(|letter| letter.is_ascii());
    let mut writer =
        Writer { prose: &prose, cwd, is_codex: false, seed: 1, second: 0, lines: String::new() };
    let (mut names, mut written) = (Vec::new(), 0);
    while written < bytes {
        let (number, name) = (names.len(), format!("{}.jsonl", names.len()));
        (writer.is_codex, writer.second) = (number % 5 == 4, number * 40_000);
        writer.session(number % 7 == 0);
        written += writer.lines.len();
        fs::write(folder.join(&name), std::mem::take(&mut writer.lines))?;
        names.push(name);
    }
    Ok(names)
}
