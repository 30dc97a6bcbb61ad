#!/usr/bin/env python3
"""Simulates the benchmark behind each published curve, and writes the errors and the plots of docs/validation.md."""

import csv
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import measured_benchmarks as run
from common import ROOT, parser_for, replace_part, table

Row = dict[str, str]
MIB = 1.048576  # MB in a MiB


@dataclass
class Curve:
    platform: str
    title: str
    file: str
    column: str
    simulate: Callable[[int, Row], float]
    x: str = "bytes"
    where: Callable[[Row], bool] = lambda row: True
    points: list[tuple[float, float, float]] = field(default_factory=list)

    def errors(self) -> list[float]:
        return [abs(simulated / measured - 1) for _, measured, simulated in self.points]


def fitted_curves(on: Callable[[str], run.Machine]) -> list[Curve]:
    bgp, slingshot = on("bgp"), on("slingshot")
    full = bgp.but("node.ranks=4")

    def get_with(mode: str) -> Callable[[int, Row], float]:
        return lambda n, _: run.access(bgp.but(f"mpi.progress={mode}"), "get", n, before=(run.ARMCI,))

    def summit(memory: str) -> Callable[[int, Row], float]:
        return lambda n, _: run.ping_pong(on("infiniband"), n, memory)

    gets, pings = "bgp_get_latency_progress_modes", "bgp_mpi_pingpong_latency"
    return [
        Curve("bgp", "Put to remote completion", "bgp_put_latency_remote", "dcmf_us",
              lambda n, _: run.access(bgp, "put", n)),
        Curve("bgp", "Put to local completion", "bgp_put_latency_local", "dcmf_us",
              lambda n, _: run.access(bgp, "put", n, "win_flush_local")),
        Curve("bgp", "Get", gets, "armci_plain_us", get_with("in_mpi")),
        Curve("bgp", "Get, helper thread", gets, "armci_helper_thread_us", get_with("thread")),
        Curve("bgp", "Get, interrupts", gets, "armci_interrupts_us", get_with("interrupt")),
        Curve("bgp", "Ping-pong, one hop", pings, "one_hop_us", lambda n, _: run.ping_pong(bgp, n)),
        Curve("bgp", "Ping-pong, one node", pings, "same_node_us", lambda n, _: run.ping_pong(full, n)),
        Curve("bgp", "Streaming, one hop", "bgp_mpi_bandwidth", "one_hop_Mbitps",
              lambda n, _: 8 * n / run.stream(bgp, n)),
        Curve("bgp", "Broadcast on the tree", "bgp_mpi_barrier_bcast_vs_ranks", "bcast4B_world_us",
              lambda ranks, _: run.collective(full, ranks, "bcast", count=4), "ranks"),
        Curve("bgp", "Barrier network", "bgp_mpi_barrier_bcast_vs_ranks", "barrier_world_us",
              lambda ranks, _: run.collective(full, ranks, "barrier"), "ranks"),
        Curve("jaguar", "Put bandwidth from 1 MiB", "xt5_jaguar_armci_put_get_acc_bw", "put_native_GBps",
              lambda n, _: n / run.access(on("jaguar"), "put", n) / 1000 / MIB,
              where=lambda row: int(row["bytes"]) >= 1 << 20),
        Curve("aries", "Ping-pong", "aries_xc_latency", "mpi_us", lambda n, _: run.ping_pong(on("aries"), n)),
        Curve("aries", "Get", "aries_xc_latency", "shmem_get_us", lambda n, _: run.access(on("aries"), "get", n)),
        Curve("infiniband", "Ping-pong, host", "ibedr_summit_pingpong", "cpu_internode_us", summit("host")),
        Curve("infiniband", "Ping-pong, GPU", "ibedr_summit_pingpong", "gpu_internode_us", summit("accelerator")),
        Curve("slingshot", "Acknowledged write", "ss11_cxi_native_latency", "write_acked_us",
              lambda n, _: run.access(slingshot, "put", n)),
        Curve("slingshot", "GPU bandwidth, given the host one", "ss11_alps_osu_host_gpu", "ompi_bw_gpu_MBps",
              lambda n, row: float(row["ompi_bw_host_MBps"]) * run.stream(slingshot, n, "host")
              / run.stream(slingshot, n, "accelerator")),
    ]


def predicted_bgp_curves(bgp: run.Machine) -> list[Curve]:
    def accumulate_with(mode: str) -> Callable[[int, Row], float]:
        return lambda n, _: n / run.accumulate_to_busy_target(bgp.but(f"mpi.progress={mode}"), n)

    def streamed(call: str) -> Callable[[int, Row], float]:
        return lambda n, _: n / run.access(bgp, call, n, in_flight=100) / MIB

    def contended(_: int, row: Row) -> float:
        return 1e6 / run.shifted_puts(bgp, tuple(int(row[key]) for key in ("dx", "dy", "dz")), 1 << 20)

    full, sums = bgp.but("node.ranks=4"), "bgp_acc_bw_progress_modes"
    return [
        Curve("bgp", "Broadcast without the tree", "bgp_mpi_barrier_bcast_vs_ranks", "bcast4B_world_minus_one_us",
              lambda ranks, _: run.collective(full.but("tree.present=false"), ranks - 1, "bcast", count=4), "ranks"),
        Curve("bgp", "1 MiB puts under contention", "bgp_contention_32x32x32", "mean_MiBps_per_rank", contended, "case",
              lambda row: row["op"] == "put" and row["bytes"] == "1048576"),
        Curve("bgp", "Streamed puts", "bgp_put_bw", "a1_MiBps", streamed("put")),
        Curve("bgp", "Streamed gets", "bgp_get_bw", "a1_MiBps", streamed("get")),
        Curve("bgp", "Streaming, one node", "bgp_mpi_bandwidth", "same_node_Mbitps",
              lambda n, _: 8 * n / run.stream(full, n)),
        Curve("bgp", "Accumulate, busy target", sums, "neither_MBps", accumulate_with("in_mpi")),
        Curve("bgp", "Accumulate, helper thread", sums, "helper_thread_MBps", accumulate_with("thread")),
        Curve("bgp", "Accumulate, interrupts", sums, "interrupts_MBps", accumulate_with("interrupt")),
    ]


def predicted_curves(on: Callable[[str], run.Machine]) -> list[Curve]:
    aries, gemini, slingshot = on("aries"), on("gemini"), on("slingshot")

    def blue_waters(pairs: int) -> Curve:
        return Curve("gemini", f"Blue Waters, {pairs} pair{'s' * (pairs > 1)}", "gemini_bluewaters_multipair_pingpong",
                     "one_way_us", lambda n, _: run.ping_pong(gemini.but("node.ranks=16"), n, pairs=pairs, apart=32),
                     where=lambda row: row["first_partner_rank"] == "32" and int(row["pairs"]) == pairs)

    def allreduce(machine: run.Machine, per_node: int, nodes: int, size: int) -> float:
        spread = machine.but(f"node.ranks={per_node}")
        return run.collective(spread, per_node * nodes, "allreduce", type="float", count=size // 4)

    def one_at_a_time(machine: run.Machine) -> Callable[[int, Row], float]:
        return lambda n, _: n / run.access(machine, "put", n) / 1000 / MIB

    return [
        *predicted_bgp_curves(on("bgp")),
        Curve("jaguar", "Put bandwidth below 1 MiB", "xt5_jaguar_armci_put_get_acc_bw", "put_native_GBps",
              one_at_a_time(on("jaguar")), where=lambda row: int(row["bytes"]) < 1 << 20),
        *map(blue_waters, (1, 4, 16)),
        Curve("gemini", "Hopper, put bandwidth", "gemini_hopper_armci_put_get_acc_bw", "put_mpi_GBps",
              one_at_a_time(gemini)),
        Curve("gemini", "Lock, put, unlock", "gemini_xe6_osu_put_latency", "before_us",
              lambda n, _: run.locked_put(gemini, n)),
        Curve("aries", "Allreduce of 8 B", "aries_xc_allreduce_vs_nodes", "software_us",
              lambda nodes, _: allreduce(aries, 16, nodes, 8), "nodes"),
        Curve("aries", "ARCHER, allreduce of 8 B", "aries_archer_imb_collectives", "t_max_us",
              lambda nodes, _: allreduce(aries, 24, nodes, 8), "nodes",
              lambda row: row["benchmark"] == "Allreduce" and row["bytes"] == "8"),
        Curve("aries", "Ping-pong bandwidth", "aries_xc_mpi_bw", "pingpong_GBps",
              lambda n, _: n / run.ping_pong(aries, n) / 1000),
        Curve("aries", "Streaming", "aries_xc_mpi_bw", "unidirectional_GBps",
              lambda n, _: n / run.stream(aries, n) / 1000),
        Curve("aries", "Streamed puts, Open MPI", "aries_osu_put_bw_openmpi", "MBps",
              lambda n, _: n / run.access(aries, "put", n, in_flight=64)),
        Curve("infiniband", "Ping-pong, one socket", "ibedr_summit_pingpong", "cpu_same_socket_us",
              lambda n, _: run.ping_pong(on("infiniband").but("node.ranks=2"), n)),
        Curve("slingshot", "NREL, ping-pong", "ss11_nrel_osu", "latency_us", lambda n, _: run.ping_pong(slingshot, n)),
        Curve("slingshot", "Alps, streaming", "ss11_alps_osu_host_gpu", "ompi_bw_host_MBps",
              lambda n, _: n / run.stream(slingshot, n, "host")),
        Curve("slingshot", "Polaris, allreduce on 8 nodes", "ss11_polaris_osu_collectives", "host_us",
              lambda n, _: allreduce(slingshot, 4, 8, n),
              where=lambda row: row["benchmark"] == "allreduce" and row["nodes"] == "8"),
    ]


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
                   f"set ylabel '{curve.column.split('_')[-1].replace('rank', 'MiBps')}'\n"
                   f"{'un' if curve.x == 'case' else ''}set logscale x\n"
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

    groups = {"fitted": (fitted_curves(on), 0.05), "predicted": (predicted_curves(on), 0.15)}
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
