#!/usr/bin/env python3
"""Simulates the benchmark behind each published curve, and writes the errors and the plots of docs/validation.md."""

import csv
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import measured_benchmarks as run
from common import ROOT, parser_for, replace_part, table
from published_curves import Curve, collective_curves, fitted_curves, predicted_curves


def measure(curve: Curve, folder: Path, pool: ThreadPoolExecutor) -> None:
    lines = (folder / f"{curve.file}.csv").read_text(encoding="utf-8").splitlines()
    rows = [row for row in csv.DictReader(line for line in lines if not line.startswith("#"))
            if row[curve.column] and curve.where(row)]
    xs = [int(row.get(curve.x, number)) for number, row in enumerate(rows, 1)]
    curve.points = list(zip(xs, (float(row[curve.column]) for row in rows), pool.map(curve.simulate, xs, rows)))


def draw(curves: list[Curve], path: Path) -> None:
    rows = (len(curves) + 3) // 4
    script = (f"set terminal pngcairo size 1400,{250 * rows} noenhanced font 'DejaVu Sans,8'\nset output\n"
              f"set multiplot layout {rows},4\nset logscale y\nset key top left Left reverse samplen 1\nset border 3\n"
              "set tics nomirror\nset format x '%.0s%c'\n")
    for curve in curves:
        data = "".join(f"{max(x, 1)} {measured} {simulated}\n" for x, measured, simulated in curve.points)
        script += (f"$data << END\n{data}END\nset title '{curve.platform}: {curve.title}'\nset xlabel '{curve.x}'\n"
                   f"set ylabel '{curve.unit or curve.column.split('_')[-1]}'\n"
                   f"{'un' if curve.x == 'case' else ''}set logscale x\n"
                   f"set xtics {1 + len(curve.points) // 8 if curve.x == 'case' else 'autofreq'}\n"
                   "plot $data using 1:2 with points pointtype 6 linecolor 'black' title 'measured', "
                   "$data using 1:3 with lines linewidth 2 linecolor '#0072b2' title 'simulated'\n")
    path.write_bytes(subprocess.run(["gnuplot"], input=script.encode(), check=True, capture_output=True).stdout)


def errors_table(curves: list[Curve], aim: float) -> str:
    rows: list[list[object]] = [["Platform", "Curve", "File", "Points", "Median", "Worst"]]
    for curve in curves:
        median = statistics.median(curve.errors())
        rows.append([f"`{curve.platform}`", curve.title, curve.file, len(curve.points),
                     f"{median:.1%}" if median <= aim else f"**{median:.1%}**", f"{max(curve.errors()):.0%}"])
    met = sum(statistics.median(curve.errors()) <= aim for curve in curves)
    return f"{met} of {len(curves)} have a median within {aim:.0%}. The others are in bold.\n\n{table(rows)}"


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--measurements", type=Path, default=ROOT.parent / "shared" / "measurements")
    parser.add_argument("--check", action="store_true", help="only check the fitted curves of two ranks")
    arguments = parser.parse_args()
    if not arguments.measurements.is_dir():
        print(f"skipped: {arguments.measurements} is not there", file=sys.stderr)
        return 77

    def on(platform: str) -> run.Machine:
        return run.Machine(arguments.breakeven, platform)

    groups = {"fitted": (fitted_curves(on), 0.05), "predicted": (predicted_curves(on), 0.15),
              "collectives": (collective_curves(on), 0.15)}
    if arguments.check:
        groups = {"fitted": ([curve for curve in fitted_curves(on) if curve.x == "bytes"], 0.1)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, (curves, aim) in groups.items():
            for curve in curves:
                measure(curve, arguments.measurements, pool)
            print(errors_table(curves, aim))
            if arguments.check:
                return int(any(statistics.median(curve.errors()) > aim for curve in curves))
            replace_part(ROOT / "docs" / "validation.md", name, errors_table(curves, aim))
            draw(curves, ROOT / "docs" / "img" / f"validation-{name}.png")
    return 0


if __name__ == "__main__":
    sys.exit(main())
