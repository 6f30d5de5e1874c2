"""Times the Python module, beside the program where there is a match, and prints each figure by its target.

The program must be the native one, built with the module's profile:

    cargo build --profile wheel && pip install . && python python/benches/speed.py target/wheel/simdsl
"""

import os
import resource
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gymnasium.spaces import Box, Discrete

import simdsl
from simdsl.gym import Env

ROOT = Path(__file__).parents[2]
TINY = 'Scenario(workers: { "lab": (count: 4) }, workloads: { "search": (initial: 8, size: "1 TFLOP") })'
MANY = """Scenario(
    workers: { "lab": (count: 100, speed: LogNormal(median: "2 GFLOPS", sigma: 0.3)) },
    workloads: { "search": (every: "10s", count: 1000000, size: "1 TFLOP") },
)"""
ASKING: dict[str, object] = {"scheduler": {"asking.rhai": {}}}
COUNT = "workloads.search.count"


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Of all threads, and of child processes."""


def cost(work: Callable[[], object]) -> Cost:
    def now() -> Cost:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Cost(time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime)

    start, _, end = now(), work(), now()
    return Cost(end.wall - start.wall, end.cpu - start.cpu)


def least(rounds: int, *works: Callable[[], object]) -> list[Cost]:
    """The works take turns, so that a change of load falls on them all."""
    costs = [[cost(work) for work in works] for _ in range(rounds)]
    return [Cost(*map(min, zip(*own, strict=True))) for own in zip(*costs, strict=True)]


def show(name: str, wall: float, cpu: float, unit: str, target: str) -> None:
    digits = 0 if wall > 1000 else 2
    print(f"{name:52} {wall:9,.{digits}f} wall {cpu:9,.{digits}f} CPU  {unit:8} {target}", flush=True)


def beside_the_program(program: str, scenario: str, replications: int) -> None:
    path = ROOT / scenario
    command = [program, str(path), "--replications", str(replications)]
    theirs, ours = least(
        9,
        lambda: subprocess.run(command, capture_output=True, check=True),
        lambda: str(simdsl.run(path, replications=replications, progress=False)),
    )
    name = f"{scenario} x {replications}"
    show(name, ours.wall / theirs.wall, ours.cpu / theirs.cpu, "times", f"at most 1.05 ({theirs.cpu:.2f} s)")


def tiny_run() -> None:
    costs = [cost(lambda: simdsl.run(TINY)) for _ in range(500)]
    wall, cpu = (statistics.median(times) * 1e3 for times in zip(*costs, strict=True))
    show("a tiny run, median", wall, cpu, "ms", "under 2")


def call() -> None:
    calls, each = 1_000_000, 100

    def run(expression: str) -> None:
        script = f"""
            counter("sum");
            fn on_send(task) {{ for i in 0..{each} {{ count("sum", {expression}); }} }}
        """
        functions = {"length": len} if "external" in expression else None
        settings = ASKING | {COUNT: calls // each}
        simdsl.run(MANY, set=settings, scripts={"asking.rhai": script}, functions=functions, progress=False)

    asking, plain = least(5, partial(run, 'external("length", [1.0, 2.0, 3.0, 4.0])'), partial(run, "4.0"))
    wall, cpu = ((one - other) / calls * 1e6 for one, other in zip(asking, plain, strict=True))
    show("a call with four numbers, `len` included", wall, cpu, "us", "under 2")


def steps() -> None:
    count = 50_000
    script = """
        fn admit(worker) { external("act", [worker.speed, worker.sent, worker.valid, now()]) > 0.0 }
        fn on_done(workunit) { external("reward", [1.0]); }
    """
    env = Env(MANY, Box(0, 1e12, (4,)), Discrete(2), set=ASKING, scripts={"asking.rhai": script})

    def play() -> None:
        env.reset(seed=1)
        for _ in range(count):
            env.step(1)

    [best] = least(5, play)
    env.close()
    show("steps of an environment, a task each", count / best.wall, count / best.cpu, "a second", "50,000")


def table() -> None:
    import pandas  # noqa: F401  Its import is not to be timed.

    def arrive() -> Cost:
        results = simdsl.run(MANY, keep="tasks", progress=False)
        taken = cost(lambda: results.tasks)
        assert len(results.tasks) == 1_000_000
        return taken

    show("a table of a million tasks", *min(arrive() for _ in range(3)), "s", "under 1")
    keeping, plain = least(3, *(partial(simdsl.run, MANY, keep=it, progress=False) for it in ("tasks", ())))
    show("keeping its rows during the run", keeping.wall - plain.wall, keeping.cpu - plain.cpu, "s", "")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", simdsl.Warning)
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    beside_the_program(sys.argv[1], "benches/speed/boinc.ron", 1)
    beside_the_program(sys.argv[1], "scripts/unreliable_workers/scenario.ron", 40)
    tiny_run()
    call()
    steps()
    table()


if __name__ == "__main__":
    main()
