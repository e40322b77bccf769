#!/usr/bin/env python3
"""Print the share of each /harness run's lines that git held a day, a week and a month later."""

# This file is installed into projects, whose own style and Python version are not for it.
# flake8: noqa
# fmt: off

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import zlib
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

VERSION = 1
HORIZONS = {"day": timedelta(days=1), "week": timedelta(days=7), "month": timedelta(days=30)}


@dataclass
class Run:
    id: str
    spec: str
    ended: datetime
    added: dict[str, Counter[int]]
    # Lines that a file had besides the run's own: a twin among them is not a line that was kept.
    twins: dict[str, Counter[int]]


@dataclass
class Sample:
    run: Run
    lines: int
    kept: dict[str, int | None]


def git(*arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def read_run(path: Path) -> Run | None:
    try:
        record = json.loads(path.read_bytes())
        if record["version"] > VERSION:
            sys.exit(f"{path}: version {record['version']} is newer than this script; update the skill")
        if record["outcome"] != "completed":
            return None
        return Run(
            id=record["id"],
            spec=record["specHash"],
            ended=datetime.fromisoformat(record["endedAt"].replace("Z", "+00:00")),
            added={file["path"]: Counter(file["added"]) for file in record["files"]},
            twins={file["path"]: Counter(file["twins"]) for file in record["files"]},
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"{path}: not a run's record: {error!r}")


def checksums(contents: bytes) -> Counter[int]:
    return Counter(zlib.crc32(line.strip()) for line in contents.split(b"\n") if line.strip())


def names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def renames(commit: str, since: datetime) -> list[tuple[str, str]]:
    """Old and new names, oldest first."""
    fields = names(
        git("log", "--reverse", "--first-parent", "-m", "-M", "--diff-filter=R", "--name-status",
            "--relative", "--format=", "-z", f"--since={since.isoformat()}", commit, "--")
    )
    return list(zip(fields[1::3], fields[2::3]))


def kept_at(run: Run, moment: datetime, ref: str) -> int:
    before = f"--before={moment.isoformat()}"
    commit = git("rev-list", "-1", "--first-parent", before, ref, "--").decode().strip()
    if not commit:
        return 0
    present = set(names(git("ls-tree", "-r", "-z", "--name-only", commit)))
    moves = renames(commit, run.ended)
    kept = 0
    for path, added in run.added.items():
        name = path
        for old, new in moves:
            name = new if name == old else name
        if name in present:
            lines = checksums(git("cat-file", "blob", f"{commit}:./{name}"))
            kept += sum(((lines - run.twins[path]) & added).values())
    return kept


def measure(run: Run, now: datetime, ref: str) -> Sample:
    kept = {
        name: kept_at(run, run.ended + span, ref) if run.ended + span <= now else None
        for name, span in HORIZONS.items()
    }
    return Sample(run, sum(sum(lines.values()) for lines in run.added.values()), kept)


def rate(samples: list[Sample], horizon: str) -> str:
    due = [(kept, sample.lines) for sample in samples if (kept := sample.kept[horizon]) is not None]
    if not due:
        return "pending"
    lines = sum(lines for _, lines in due)
    return f"{sum(kept for kept, _ in due) / lines:.0%}" if lines else "-"


def print_table(samples: list[Sample]) -> None:
    row = "{:<18} {:<16} {:>6} {:>8} {:>8} {:>8}".format
    print(row("run", "spec", "lines", *HORIZONS))
    for sample in samples:
        print(row(sample.run.id, sample.run.spec, sample.lines, *(rate([sample], h) for h in HORIZONS)))
    print(row("total", "", sum(s.lines for s in samples), *(rate(samples, h) for h in HORIZONS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace", type=Path, default=Path(), help="the project's root")
    parser.add_argument("--ref", default="HEAD", help="the branch that work ends up on")
    parser.add_argument("--json", action="store_true", help="print counts of lines as JSON")
    options = parser.parse_args()

    folders = [options.workspace / ".pi/harness", options.workspace / ".harness"]
    harness = next((folder.resolve() for folder in folders if folder.is_dir()), None)
    if harness is None:
        sys.exit(f"{options.workspace.resolve()} has no harness folder; run this in a project's root")
    os.chdir(options.workspace)
    runs = filter(None, map(read_run, harness.glob("pipeline/history/*.json")))
    now = datetime.now(timezone.utc)
    samples = [measure(run, now, options.ref) for run in sorted(runs, key=lambda run: run.ended)]

    if options.json:
        rows = [{"run": s.run.id, "specHash": s.run.spec, "lines": s.lines, "kept": s.kept} for s in samples]
        print(json.dumps(rows))
    elif samples:
        print_table(samples)
    else:
        print("No run has finished yet.")


if __name__ == "__main__":
    main()
