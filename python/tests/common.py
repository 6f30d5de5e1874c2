import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAM = Path(sys.executable).with_name("simdsl")


def scenario(rest=""):
    """Two workers, and ten workunits of an hour each."""
    return f"""Scenario(
        workers: {{ "lab": (count: 2, speed: "1 GFLOPS") }},
        workloads: {{ "search": (initial: 10, size: "3.6 TFLOP") }},
        {rest}
    )"""


def scheduled_by(script, **settings):
    """Arguments that make `script` the scheduler."""
    return {"set": {"scheduler": {"policy.rhai": {}}, **settings}, "scripts": {"policy.rhai": script}}


def program(*arguments, **options):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, **options)


def makespan(results):
    return results.runs["makespan"].item()
