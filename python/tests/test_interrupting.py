"""Long work shows progress, leaves the interpreter free, and can be stopped."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from common import makespan, scenario, scheduled_by
from gymnasium.spaces import Discrete

import simdsl
from simdsl.gym import Env

ENDLESS = {"duration": "10000y", "workloads.search.every": "1h"}
LONG_HOOK = scheduled_by("fn on_start() { let n = 0; loop { n = 1 - n; } }", budget=10**12)


def spin(_):
    while True:
        pass


def start_episode():
    Env(scenario(), Discrete(2), Discrete(2), **LONG_HOOK).reset()


CALLING = scheduled_by('fn on_start() { external("f", [1.0]); }')
LONG_WORK = {
    "replication": lambda: simdsl.run(scenario(), set=ENDLESS, replications=4),
    "lowered hook": lambda: simdsl.run(scenario(), **LONG_HOOK),
    "interpreted hook": lambda: simdsl.run(scenario(), interpret=True, **LONG_HOOK),
    "busy function": lambda: simdsl.run(scenario(), functions={"f": spin}, **CALLING),
    "sleeping function": lambda: simdsl.run(scenario(), functions={"f": lambda _: time.sleep(9)}, **CALLING),
    "episode": start_episode,
}


@pytest.mark.parametrize("work", LONG_WORK)
def test_ctrl_c_stops_the_work_and_leaves_the_interpreter_usable(work):
    # The timer's thread can run only if the work has released the GIL.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        LONG_WORK[work]()
    # Unstopped, each takes far longer than this margin for a loaded machine.
    assert time.monotonic() - start < 5

    def is_idle():
        before = time.process_time()
        time.sleep(0.5)
        return time.process_time() - before < 0.005

    assert any(is_idle() for _ in range(6))
    assert makespan(simdsl.run(scenario())) == 18_000


def test_progress_rises_to_one():
    shares = []
    slow = {"f": lambda _: time.sleep(0.1) or 0}
    simdsl.run(scenario(), functions=slow, replications=4, progress=shares.append, **CALLING)
    assert shares == sorted(shares) and shares[-1] == 1 and any(0 < share < 1 for share in shares)


@pytest.mark.parametrize("progress", [True, None])
def test_a_bar_is_drawn_on_request_and_not_into_a_log(progress, capsys):
    slow = {"f": lambda _: time.sleep(0.5) or 0}
    simdsl.run(scenario(), functions=slow, replications=4, progress=progress, **CALLING)
    assert ("%" in capsys.readouterr().err) == bool(progress)


def makespan_of(workers):
    return makespan(simdsl.run(scenario(), set={"workers.lab.count": workers}))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_processes_can_run_at_once():
    counts, expected = [1, 2, 5, 10] * 4, [36_000, 18_000, 7200, 3600] * 4
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(makespan_of, counts)) == expected
    with multiprocessing.get_context("fork").Pool(2) as processes:
        assert processes.map_async(makespan_of, counts).get(timeout=60) == expected


def test_the_interpreter_exits_cleanly_with_work_under_way():
    arguments = scheduled_by('fn admit(worker) { external("act", [external("f", [1.0])]) >= 0.0 }', **ENDLESS)
    code = f"""
import threading, time, simdsl.gym
from gymnasium.spaces import Discrete
scenario, arguments = {scenario()!r}, {arguments!r}
env = simdsl.gym.Env(scenario, Discrete(2), Discrete(2), functions={{"f": len}}, **arguments)
env.reset()
work = lambda: simdsl.run(scenario, functions={{"f": len, "act": len}}, **arguments)
threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")
