#!/usr/bin/env python3
"""Writes docs/parameters.md and docs/ops.md from the program's declarations. With --check, only compares."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INTRODUCTIONS = {
    "parameters": "Each can stand in a platform file, a scenario's `set`, a variant or `--set`, and each numeric one "
    "can be swept.",
    "ops": "What a [trace](formats.md#trace) can hold. `[_c]` marks those with a large-count form.",
}


def table(records: list[dict[str, str]]) -> str:
    rows = [[key.capitalize() for key in records[0]], ["---"] * len(records[0])]
    for record in records:
        name, *rest = record.values()
        rows.append([f"`{name}`", *rest])
    return "".join("| " + " | ".join(row) + " |\n" for row in rows)


def page(subject: str) -> str:
    command = [str(ROOT / "build" / "breakeven"), "describe", subject, "--json"]
    sections = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    text = f"# {subject.capitalize()}\n\n{INTRODUCTIONS[subject]}\n"
    text += f"`scripts/reference.py` writes this page from `breakeven describe {subject}`.\n"
    for title, records in sections.items():
        text += f"\n## {'All' if title == subject else title.capitalize()}\n\n{table(records)}"
    return text


def main() -> int:
    for subject in INTRODUCTIONS:
        path = ROOT / "docs" / f"{subject}.md"
        if "--check" not in sys.argv:
            path.write_text(page(subject), encoding="utf-8")
        elif path.read_text(encoding="utf-8") != page(subject):
            print(f"docs/{subject}.md is out of date: run scripts/reference.py", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
