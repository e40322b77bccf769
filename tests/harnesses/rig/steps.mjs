// What the scripted model can do in one reply. An array of steps is one reply with several calls.

export const say = (text) => ({ kind: "say", text });
export const shell = (command) => ({ kind: "shell", command });
export const read = (path) => ({ kind: "read", path });
export const write = (path, content) => ({ kind: "write", path, content });
/** For Codex, which patches by line, `oldText` and `newText` must be whole lines. */
export const edit = (path, oldText, newText) => ({ kind: "edit", path, oldText, newText });
/** Calls a policy's tool by the name in its manifest. */
export const tool = (name, input = {}) => ({ kind: "tool", name, input });
/** Calls one of the harness's own tools, as written. */
export const raw = (name, input, namespace) => ({ kind: "raw", name, input, namespace });
/** Makes `step`'s call and reports a full context, so that the harness compacts before its next request. */
export const compact = (step = shell("true")) => ({ ...step, fillsContext: true });
/** Answers with an HTTP error in place of a reply. */
export const httpError = (status, message = "scripted failure") => ({ kind: "httpError", status, message });
/** Never answers. */
export const hang = () => ({ kind: "hang" });
export const times = (count, step) => Array.from({ length: count }, () => step);
