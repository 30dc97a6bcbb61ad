"""The published curves, each with the benchmark that simulates it."""

from dataclasses import dataclass, field
from typing import Callable

import measured_benchmarks as run
from common import Op, op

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
    unit: str = ""  # If the column's name does not end in it.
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
        Curve("bgp", "Local sum of doubles", "bgp_local_accumulate_cycles", "aligned_tuned_cycles",
              lambda n, _: 850 * bgp.time(1, [], [op(0, "reduce_local", type="double", count=n)]), "doubles"),
        Curve("jaguar", "Put bandwidth from 1 MiB", "xt5_jaguar_armci_put_get_acc_bw", "put_native_GBps",
              lambda n, _: n / run.access(on("jaguar"), "put", n) / 1000 / MIB,
              where=lambda row: int(row["bytes"]) >= 1 << 20),
        Curve("aries", "Ping-pong", "aries_xc_latency", "mpi_us", lambda n, _: run.ping_pong(on("aries"), n)),
        Curve("aries", "Get", "aries_xc_latency", "shmem_get_us", lambda n, _: run.access(on("aries"), "get", n)),
        Curve("infiniband", "Ping-pong, host", "ibedr_summit_pingpong", "cpu_internode_us", summit("host")),
        Curve("infiniband", "Ping-pong, GPU", "ibedr_summit_pingpong", "gpu_internode_us", summit("accelerator")),
        Curve("slingshot", "Acknowledged write", "ss11_cxi_native_latency", "write_acked_us",
              lambda n, _: run.access(slingshot, "put", n)),
        Curve("slingshot", "Send", "ss11_cxi_native_latency", "send_one_way_us",
              lambda n, _: run.ping_pong(slingshot, n)),
        Curve("slingshot", "Atomic sum", "ss11_cxi_native_latency", "amo_sum_us",
              lambda n, _: run.access(slingshot, "accumulate", n, type="uint64")),
        Curve("slingshot", "GPU bandwidth, given the host one", "ss11_alps_osu_host_gpu", "ompi_bw_gpu_MBps",
              lambda n, row: float(row["ompi_bw_host_MBps"]) * run.stream(slingshot, n, "host")
              / run.stream(slingshot, n, "accelerator")),
    ]


def armci_curves(machine: run.Machine, file: str, stack: str, calls: tuple[str, ...],
                 before: tuple[Op, ...] = ()) -> list[Curve]:
    """One operation at a time."""
    def curve(call: str) -> Curve:
        name, keys = ("accumulate", {"type": "double"}) if call == "acc" else (call, {})
        return Curve(machine.platform, f"ARMCI, {name} bandwidth", file, f"{call}_{stack}_GBps",
                     lambda n, _: n / run.access(machine, name, n, "win_flush", 1, before, **keys) / 1000 / MIB)

    return [curve(call) for call in calls]


def bgp_curves(bgp: run.Machine) -> list[Curve]:
    def accumulate_with(mode: str) -> Callable[[int, Row], float]:
        return lambda n, _: n / run.accumulate_to_busy_target(bgp.but(f"mpi.progress={mode}"), n)

    def streamed(call: str) -> Callable[[int, Row], float]:
        return lambda n, _: n / run.access(bgp, call, n, in_flight=100) / MIB

    def contended(_: int, row: Row) -> float:
        return 1e6 / run.shifted_puts(bgp, tuple(int(row[key]) for key in ("dx", "dy", "dz")), 1 << 20)

    full, sums = bgp.but("node.ranks=4"), "bgp_acc_bw_progress_modes"
    return [
        Curve("bgp", "1 MiB puts under contention", "bgp_contention_32x32x32", "mean_MiBps_per_rank", contended, "case",
              lambda row: row["op"] == "put" and row["bytes"] == "1048576", unit="MiBps"),
        Curve("bgp", "Streamed puts", "bgp_put_bw", "a1_MiBps", streamed("put")),
        Curve("bgp", "Streamed gets", "bgp_get_bw", "a1_MiBps", streamed("get")),
        Curve("bgp", "Streaming, one node", "bgp_mpi_bandwidth", "same_node_Mbitps",
              lambda n, _: 8 * n / run.stream(full, n)),
        Curve("bgp", "Accumulate, busy target", sums, "neither_MBps", accumulate_with("in_mpi")),
        Curve("bgp", "Accumulate, helper thread", sums, "helper_thread_MBps", accumulate_with("thread")),
        Curve("bgp", "Accumulate, interrupts", sums, "interrupts_MBps", accumulate_with("interrupt")),
        *armci_curves(bgp, "bgp_armci_put_get_acc_bw", "native", ("put", "get", "acc"), (run.ARMCI,)),
    ]


def cray_curves(jaguar: run.Machine, gemini: run.Machine, aries: run.Machine) -> list[Curve]:
    def blue_waters(pairs: int) -> Curve:
        return Curve("gemini", f"Blue Waters, {pairs} pair{'s' * (pairs > 1)}", "gemini_bluewaters_multipair_pingpong",
                     "one_way_us", lambda n, _: run.ping_pong(gemini.but("node.ranks=16"), n, pairs=pairs, apart=32),
                     where=lambda row: row["first_partner_rank"] == "32" and int(row["pairs"]) == pairs)

    xt5 = "xt5_jaguar_armci_put_get_acc_bw"
    return [
        Curve("jaguar", "Put bandwidth below 1 MiB", xt5, "put_native_GBps",
              lambda n, _: n / run.access(jaguar, "put", n) / 1000 / MIB,
              where=lambda row: int(row["bytes"]) < 1 << 20),
        *armci_curves(jaguar, xt5, "native", ("get", "acc")),
        *map(blue_waters, (1, 4, 16)),
        *armci_curves(gemini, "gemini_hopper_armci_put_get_acc_bw", "mpi", ("put", "get", "acc")),
        Curve("gemini", "Lock, put, unlock", "gemini_xe6_osu_put_latency", "before_us",
              lambda n, _: run.locked_put(gemini, n)),
        Curve("aries", "Put, one way", "aries_xc_latency", "shmem_put_us", lambda n, _: run.put_ping_pong(aries, n)),
        Curve("aries", "Ping-pong, libfabric", "aries_osu_latency_libfabric", "one_way_us",
              lambda n, _: run.ping_pong(aries, n)),
        Curve("aries", "Ping-pong bandwidth", "aries_xc_mpi_bw", "pingpong_GBps",
              lambda n, _: n / run.ping_pong(aries, n) / 1000),
        Curve("aries", "Streaming", "aries_xc_mpi_bw", "unidirectional_GBps",
              lambda n, _: n / run.stream(aries, n) / 1000),
        Curve("aries", "Streaming both ways", "aries_xc_mpi_bw", "bidirectional_GBps",
              lambda n, _: 2 * n / run.stream(aries, n, both_ways=True) / 1000),
        Curve("aries", "Streamed puts, Open MPI", "aries_osu_put_bw_openmpi", "MBps",
              lambda n, _: n / run.access(aries, "put", n, in_flight=64)),
        Curve("aries", "Puts from 16 cores", "aries_xc_put_bw", "unidirectional_GBps",
              lambda n, _: n / run.puts_of_a_node(aries, n, 16, both_ways=False) / 1000),
        Curve("aries", "Puts from 16 cores, both ways", "aries_xc_put_bw", "bidirectional_GBps",
              lambda n, _: n / run.puts_of_a_node(aries, n, 16, both_ways=True) / 1000),
    ]


def infiniband_curves(infiniband: run.Machine) -> list[Curve]:
    def on_node(title: str, column: str, memory: str) -> Curve:
        return Curve("infiniband", title, "ibedr_summit_pingpong", column,
                     lambda n, _: run.ping_pong(infiniband.but("node.ranks=2"), n, memory))

    one_rail = infiniband.but("node.nics=1")
    return [
        on_node("Ping-pong, one socket", "cpu_same_socket_us", ""),
        on_node("Ping-pong, two sockets", "cpu_cross_socket_us", ""),
        on_node("Ping-pong, GPUs of one socket", "gpu_same_socket_us", "accelerator"),
        Curve("infiniband", "CSD3, ping-pong", "ib100_csd3_osu", "latency_us", lambda n, _: run.ping_pong(one_rail, n)),
        Curve("infiniband", "CSD3, streaming", "ib100_csd3_osu", "bw_MBps", lambda n, _: n / run.stream(one_rail, n)),
        Curve("infiniband", "CSD3, streaming both ways", "ib100_csd3_osu", "bibw_MBps",
              lambda n, _: 2 * n / run.stream(one_rail, n, both_ways=True)),
    ]


def slingshot_curves(slingshot: run.Machine) -> list[Curve]:
    def alps(stack: str, name: str) -> Curve:
        return Curve("slingshot", f"Alps, streaming, {name}", "ss11_alps_osu_host_gpu", f"{stack}_bw_host_MBps",
                     lambda n, _: n / run.stream(slingshot, n, "host"))

    def crossroads(_: int, row: Row) -> float:
        call = row["benchmark"].replace("get_acc", "get_accumulate")
        return run.ping_pong(slingshot, 8) if call == "latency" else run.access(slingshot, call, 8, type="int8")

    nrel, loaded = slingshot.but("node.nics=2", "node.ranks=104"), slingshot.but("node.nics=8", "node.ranks=32")
    return [
        Curve("slingshot", "NREL, ping-pong", "ss11_nrel_osu", "latency_us", lambda n, _: run.ping_pong(slingshot, n)),
        Curve("slingshot", "NREL, 104 pairs streaming", "ss11_nrel_osu", "mbw_MBps",
              lambda n, _: 104 * n / run.stream(nrel, n, pairs=104)),
        alps("ompi", "Open MPI"),
        alps("mpich", "MPICH"),
        Curve("slingshot", "Crossroads, four calls of 8 B", "ss11_crossroads_osu_points", "value", crossroads, "case",
              lambda row: row["nodes"] == "2" and row["bytes"] == "8", unit="us"),
        # Two of the 64 nodes stand for all.
        Curve("slingshot", "HPE, loaded ping-pong", "ss11_hpe_64node_osu_loaded", "multi_lat_us",
              lambda n, _: run.ping_pong(loaded, n, pairs=32, apart=32)),
        Curve("slingshot", "HPE, loaded streaming", "ss11_hpe_64node_osu_loaded", "aggregate_MBps",
              lambda n, _: 1024 * n / run.stream(loaded, n, pairs=32)),
    ]


def predicted_curves(on: Callable[[str], run.Machine]) -> list[Curve]:
    return [*bgp_curves(on("bgp")), *cray_curves(on("jaguar"), on("gemini"), on("aries")),
            *infiniband_curves(on("infiniband")), *slingshot_curves(on("slingshot"))]


def collective_curves(on: Callable[[str], run.Machine]) -> list[Curve]:
    def time_of(machine: run.Machine, call: str, nodes: int, per_node: int, size: int, memory: str = "") -> float:
        keys = {"type": "float", "count": size // 4} if call == "allreduce" else {"count": size}
        return run.collective(machine.but(f"node.ranks={per_node}"), per_node * nodes, call, memory, **keys)

    def by_size(machine: run.Machine, name: str, file: str, column: str, call: str, nodes: int, per_node: int,
                memory: str = "") -> Curve:
        def is_wanted(row: Row) -> bool:
            is_its_own = row.get("benchmark", call).lower() == call and int(row.get("nodes", nodes)) == nodes
            # Calls that move more than 4 GiB in all are left out, for their time.
            blocks = (nodes * per_node) ** (1 if call == "allreduce" else 2)
            return is_its_own and 4 <= int(row["bytes"]) <= (4 << 30) // blocks

        return Curve(machine.platform, f"{name}, {call} on {nodes} nodes{', GPU' if memory else ''}", file, column,
                     lambda n, _: time_of(machine, call, nodes, per_node, n, memory), where=is_wanted)

    bgp = on("bgp").but("node.ranks=4", "tree.present=false")
    aries, one_rail, slingshot = on("aries"), on("infiniband").but("node.nics=1"), on("slingshot")
    archer, polaris = "aries_archer_imb_collectives", "ss11_polaris_osu_collectives"
    calls = ("allreduce", "allgather", "alltoall")
    return [
        Curve("bgp", "Broadcast without the tree", "bgp_mpi_barrier_bcast_vs_ranks", "bcast4B_world_minus_one_us",
              lambda ranks, _: run.collective(bgp, ranks - 1, "bcast", count=4), "ranks"),
        Curve("aries", "Allreduce of 8 B", "aries_xc_allreduce_vs_nodes", "software_us",
              lambda nodes, _: time_of(aries, "allreduce", nodes, 16, 8), "nodes"),
        Curve("aries", "ARCHER, allreduce of 8 B", archer, "t_max_us",
              lambda nodes, _: time_of(aries, "allreduce", nodes, 24, 8), "nodes",
              lambda row: row["benchmark"] == "Allreduce" and row["bytes"] == "8"),
        *(by_size(aries, "ARCHER", archer, "t_max_us", call, 4, 24) for call in calls),
        *(by_size(one_rail, "CSD3", "ib100_csd3_osu", f"{call}_us", call, 2, 32) for call in calls),
        *(by_size(one_rail, "Athena", "ibedr_athena_imb_collectives", "t_max_us", call, 4, 28) for call in calls[1:]),
        by_size(slingshot.but("node.nics=2"), "NREL", "ss11_nrel_osu", "allreduce_us", "allreduce", 8, 96),
        by_size(slingshot, "Alps", "ss11_alps_osu_host_gpu", "ompi_alltoall_host_us", "alltoall", 2, 4),
        by_size(slingshot, "Alps", "ss11_alps_osu_host_gpu", "ompi_alltoall_gpu_us", "alltoall", 2, 4, "accelerator"),
        *(by_size(slingshot.but("node.nics=2"), "Polaris", polaris, "host_us", call, 8, 4) for call in calls),
        *(by_size(slingshot.but("node.nics=2"), "Polaris", polaris, "gpu_us", call, 8, 4, "accelerator")
          for call in calls),
    ]
