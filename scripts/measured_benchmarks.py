"""The benchmarks behind the published curves, as traces. Each function gives microseconds."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import Op, json_of, op, write_trace

# The progress-mode curves were taken through ARMCI, whose own work is 7.08 - 3.29 us for each operation.
ARMCI = op(0, "compute", time="3.79us")


@dataclass
class Machine:
    breakeven: Path
    platform: str
    settings: tuple[str, ...] = ("node.ranks=1", "mpi.atomics=per_type")

    def but(self, *settings: str) -> "Machine":
        return Machine(self.breakeven, self.platform, self.settings + settings)

    def time(self, ranks: int, before: list[Op], timed: list[Op], timer: object = 0) -> float:
        ops = [*before, op(timer, "mark", name="start"), *timed, op(timer, "mark", name="end")]
        with tempfile.TemporaryDirectory() as folder:
            trace = write_trace(Path(folder) / "trace.jsonl", ranks, ops)
            sets = [word for setting in self.settings for word in ("--set", setting)]
            result = json_of([self.breakeven, "replay", trace, "--platform", self.platform, *sets])
        return float(result["measured_s"]) * 1e6

    def warm(self, ranks: int, each: list[Op], memory: str = "", rounds: int = 2, timer: object = 0) -> float:
        """One round, after one that registers the buffers. They have no address without a kind of memory."""
        buffers = [op("all", "buffer", name=name, bytes="1GiB", memory=memory) for name in ("out", "in") if memory]
        return self.time(ranks, buffers + each, each * rounds, timer) / rounds

    def in_epoch(self, timed: list[Op], ranks: int = 2, timer: object = 0, before: tuple[Op, ...] = ()) -> float:
        # These hints let the NIC do the atomics that it has.
        hints = {"accumulate_ops": "same_op"}
        opening = [op("all", "win_allocate", win="w", bytes="1GiB", info=hints), *before,
                   op("all", "win_lock_all", win="w", assert_=["nocheck"])]
        return self.time(ranks, [*opening, op(timer, "compute", time="1ms")], timed, timer)


def message(sender: int, receiver: int, size: int, memory: str = "", request: str = "") -> list[Op]:
    start, keys = ("i", {"request": request}) if request else ("", {})
    out, into = ({"buf": "out"}, {"buf": "in"}) if memory else ({}, {})
    return [
        op(sender, start + "send", to=receiver, count=size, **keys, **out),
        op(receiver, start + "recv", from_=sender, count=size, **keys, **into),
    ]


def ping_pong(machine: Machine, size: int, memory: str = "", pairs: int = 1, apart: int = 1) -> float:
    """One way."""
    each = [line for low in range(pairs) for way in ((low, low + apart), (low + apart, low))
            for line in message(*way, size, memory)]
    return machine.warm(apart + pairs, each, memory, rounds=4, timer=list(range(pairs))) / 2


def put_ping_pong(machine: Machine, size: int) -> float:
    """One way, with each side watching its memory."""
    each = [line for turn in range(10) for rank in (0, 1)
            for line in (op(rank, "put_notify", win="w", target=1 - rank, count=size),
                         op(1 - rank, "win_wait_notify", win="w", value=turn + 1))]
    return machine.in_epoch(each, before=(op("all", "win_set_num_notify", win="w"),)) / 20


def stream(machine: Machine, size: int, memory: str = "", pairs: int = 1, both_ways: bool = False) -> float:
    """One of 64 messages that each pair has in flight together."""
    ways = [(low, low + pairs) for low in range(pairs)] + [(1, 0)] * both_ways
    names = [[f"r{way}-{number}" for number in range(64)] for way in range(1 + both_ways)]
    each = [line for number in range(64) for sender, receiver in ways
            for line in message(sender, receiver, size, memory, names[sender > receiver][number])]
    each.append(op("all", "waitall", requests=sum(names, [])))
    answers = [line for low in range(pairs) for line in message(low + pairs, low, 1)]
    return machine.warm(2 * pairs, each + answers, memory, rounds=1, timer=list(range(pairs))) / 64


def access(machine: Machine, call: str, size: int, flush: str = "win_flush", in_flight: int = 1,
           before: tuple[Op, ...] = (), type: str = "byte") -> float:
    """One of `in_flight` operations, with its share of their flush."""
    rounds = 10 if in_flight == 1 else 1
    count = size // (8 if type in ("double", "uint64") else 1)
    each = [*before, op(0, call, win="w", target=1, count=count, type=type)] * in_flight
    return machine.in_epoch([*each, op(0, flush, win="w", target=1)] * rounds) / (rounds * in_flight)


def puts_of_a_node(machine: Machine, size: int, cores: int, both_ways: bool) -> float:
    """One of all the puts, while each core streams 64 to its like on the next node."""
    origins = list(range(cores * (1 + both_ways)))
    puts = [op(rank, "put", win="w", target=(rank + cores) % (2 * cores), count=size) for rank in origins] * 64
    timed = [*puts, op(origins, "win_flush_all", win="w")]
    return machine.but(f"node.ranks={cores}").in_epoch(timed, 2 * cores, origins) / len(puts)


def locked_put(machine: Machine, size: int) -> float:
    each = [op(0, name, win="w", target=1, **({"count": size} if name == "put" else {}))
            for name in ("win_lock", "put", "win_unlock")]
    return machine.time(2, [op("all", "win_allocate", win="w", bytes="1MiB"), *each], each * 10) / 10


def accumulate_to_busy_target(machine: Machine, size: int) -> float:
    """The benchmark's source was not found. That the target comes back to the library after a second for every 2 MiB,
    or for every 1,000 short operations, is read off its curve."""
    count = min(max((2 << 20) // size, 1), 1000)
    each = [ARMCI, op(0, "accumulate", win="w", target=1, type="double", count=size // 8),
            op(0, "win_flush_local", win="w", target=1)]
    return machine.in_epoch([op(1, "compute", time=1), *each * count, op(0, "win_flush", win="w", target=1)]) / count


def collective(machine: Machine, ranks: int, call: str, memory: str = "", **keys: object) -> float:
    """One of several calls in a row, at the slowest rank."""
    buffers = {"buf": "out", "result": "in"} if memory else {}
    return machine.warm(ranks, [op("all", call, **keys, **buffers)], memory, timer="all")


def shifted_puts(machine: Machine, offset: tuple[int, ...], size: int) -> float:
    """One put, while every node of a 32x32x32 torus streams to the one at `offset`. A ring of 2 d + 1 nodes loads its
    links as that of 32 does at distance d. Half-way round, the two directions share the load, as at distance 8."""
    steps = [min(distance, 8) for distance in offset]
    dims = [2 * step + 1 for step in steps]
    ranks = dims[0] * dims[1] * dims[2]

    def target_of(rank: int) -> int:
        x, y, z = ((rank // stride + step) % length
                   for stride, step, length in zip((1, dims[0], dims[0] * dims[1]), steps, dims))
        return x + dims[0] * (y + dims[1] * z)

    torus = machine.but("topology.partitions=[]", f"topology.dims={dims}", "node.placement=block",
                        f"network.train={size // 16}")
    puts = [op(rank, "put", win="w", target=target_of(rank), count=size) for rank in range(ranks)]
    return torus.in_epoch([*puts, op("all", "win_flush_all", win="w")], ranks, "all")
