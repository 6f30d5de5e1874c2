"""A fast, scriptable simulator of volunteer computing and grids.

    results = simdsl.run("scenario.ron", set={"workers.steady.count": 500}, replications=10)
    results.runs.groupby("variant")["turnaround.p99"].mean()

`simdsl.gym` makes a scenario into a Gymnasium environment. The manual's page is `docs/python.md`.
"""

from ._commands import explain, merge, run, run_shard
from ._errors import Error, Warning
from ._native import VERSION
from ._results import Results

__all__ = ["Error", "Results", "Warning", "explain", "merge", "run", "run_shard"]
__version__ = VERSION
