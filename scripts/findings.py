#!/usr/bin/env python3
"""Runs the shipped scenarios into results/, and writes docs/findings.md and its plots from what they find."""

import json
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from common import ROOT, json_of, parser_for, table

# Each debate's scenarios, with the plot that shows each best.
DEBATES = {
    "A collective flush": {"allflushall": "plot", "allflushall-ranks": "relative", "allflushall-map": "map",
                           "whole-machine": "", "fence": "relative", "what-if-global-arrays": "relative"},
    "Neighborhood reductions": {"neighbor-reduce": "relative", "neighbor-reduce-map": "map",
                                "neighbor-reduce-graph": "relative", "neighbor-reduce-commit": "relative",
                                "what-if-halo-reduce": "relative"},
    "Atomics on the NIC": {"atomics-hints": "relative", "atomics-size": "plot", "atomics-contention": "plot",
                           "atomics-map": "map", "atomics-progress": "plot"},
    "Large counts": {"large-count": "relative", "alltoallw-displacements": "relative",
                     "what-if-large-exchange": "relative"},
    "Segmented memory": {"segmented-addressing": "plot", "staging": "plot"},
    "Notification": {"notified-rma": "relative"},
}
WITH_SENSITIVITY = {"allflushall"}


def reversals(results: Any) -> str:
    rows = [[each["platform"], each["variant"], f"`{each['parameter']}` = {each['value']}",
             "yes" if each["assumed"] else "", each["reversal"]] for each in results["sensitivity"] if each["reversal"]]
    if not rows:
        return "With `--sensitivity`, no one parameter reverses a verdict.\n\n"
    return "With `--sensitivity`:\n\n" + table([["Platform", "Variant", "With", "Assumed", "It"], *rows]) + "\n"


def section(name: str, plot: str, results: Any, folder: Path) -> str:
    scenario = json.loads((ROOT / "scenarios" / f"{name}.json").read_text(encoding="utf-8"))
    text = f"### {name}\n\n**{scenario['title']}** {scenario['description']}\n\n"
    if plot:
        shutil.copyfile(folder / f"{plot}.png", ROOT / "docs" / "img" / f"{name}.png")
        text += f"![{scenario['title']}](img/{name}.png)\n\n"
    else:
        rows = [[each["platform"], each["variant"], f"{each['time_s'] * 1e6:.0f} µs"] for each in results["points"]]
        text += table([["Platform", "Variant", "Time"], *rows]) + "\n"
    if name in WITH_SENSITIVITY:
        for stem in ("why", "sensitivity"):
            shutil.copyfile(folder / f"{stem}.png", ROOT / "docs" / "img" / f"{name}-{stem}.png")
            text += f"![{stem}](img/{name}-{stem}.png)\n\n"
    verdicts = "".join(f"- {sentence}\n" for sentence in results["verdicts"])
    if len(results["verdicts"]) > 8:
        verdicts = f"<details><summary>Each variant</summary>\n\n{verdicts}\n</details>\n"
    text += f"{results['headline']}\n\n{verdicts}\n"
    return text + (reversals(results) if name in WITH_SENSITIVITY else "") + f"Limits: {scenario['limits']}\n\n"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--keep", nargs="*", default=[], metavar="NAME", help="take these from results/ as they are")
    arguments = parser.parse_args()
    page = ("# Findings\n\n`scripts/findings.py` writes this page. `breakeven run NAME` gives a scenario's tables, "
            "critical paths and assumptions.\nThe times are simulated, and the same on any computer. "
            "[Validation](validation.md) says how far the platforms can be trusted.\n\n")
    for debate, scenarios in DEBATES.items():
        page += f"## {debate}\n\n"
        for name, plot in scenarios.items():
            folder = ROOT / "results" / name
            started = time.monotonic()
            if name not in arguments.keep:
                json_of([arguments.breakeven, "run", name, "-o", folder,
                         *["--sensitivity"] * (name in WITH_SENSITIVITY)])
                print(f"{name}: {time.monotonic() - started:.0f} s", file=sys.stderr)
            page += section(name, plot, json.loads((folder / "results.json").read_text(encoding="utf-8")), folder)
    (ROOT / "docs" / "findings.md").write_text(page.rstrip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
