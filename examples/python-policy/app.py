"""A policy in Python, which blocks a forced push."""

from componentize_py_types import Err, Result
from wit_world import exports
from wit_world.imports import types as t


def verdict(decision: t.Decision = t.Decision.PASS, *findings: t.Finding) -> t.Verdict:
    return t.Verdict(decision, list(findings), context=None, notice=None, restart=None, extra="{}")


def is_forced_push(argv: list[str]) -> bool:
    return argv[:2] == ["git", "push"] and not {"-f", "--force"}.isdisjoint(argv)


class Hooks(exports.Hooks):
    def describe(self, settings: str) -> t.Manifest:
        return t.Manifest(
            name="no-force",
            version="1.0.0",
            summary="Blocks a forced push",
            events=[t.Subscription("tool_call:shell", mentions=["push"], files=[])],
            active_when=[],
            checks=[],
            reads=[],
            writes=[],
            env=[],
            asks_model=False,
            settings='{"type": "object"}',
            rules=[t.Rule("forced-push", "A push with --force", "It drops other people's commits.")],
            commands=[],
            extra="{}",
        )

    def on_tool_call(self, cx: t.Context, call: t.ToolCall) -> t.Verdict:
        if not any(is_forced_push(run.argv) for run in call.invocations):
            return verdict()
        finding = t.Finding(
            "forced-push",
            t.Severity.ERROR,
            "a forced push drops other people's commits",
            help="use --force-with-lease",
            path=None,
            span=None,
            fix=[],
            extra="{}",
        )
        return verdict(t.Decision.BLOCK, finding)

    # A component exports every hook. The host calls only those that the manifest names.

    def before_agent_start(self, cx: t.Context, prompt: str) -> t.Verdict:
        return verdict()

    def on_tool_result(self, cx: t.Context, event: t.ToolResult) -> t.Verdict:
        return verdict()

    def on_mc_ready(self, cx: t.Context, event: t.Ready) -> t.Verdict:
        return verdict()

    def on_agent_stop(self, cx: t.Context, last_message: str) -> t.Verdict:
        return verdict()

    def on_session(self, cx: t.Context, moment: str) -> t.Verdict:
        return verdict()

    def on_answer(self, cx: t.Context, id: str, answer: Result[str, str]) -> t.Verdict:
        return verdict()

    def check_files(self, cx: t.Context, files: list[t.Source]) -> list[t.Checked]:
        return [t.Checked([], "null") for _ in files]

    def check_set(self, cx: t.Context, files: list[tuple[str, str]]) -> list[t.Finding]:
        return []

    def run_command(self, cx: t.Context, name: str, arguments: str) -> t.Reply:
        raise Err(f"there is no command `{name}`")
