"""What the command line does, as functions."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ._errors import Error
from ._native import Job, Report
from ._request import Extra, Function, Request, StrPath, path, request, whole
from ._results import Results
from ._waiting import Progress, finish


def run(
    scenario: StrPath,
    *,
    set: Mapping[str, object] | None = None,
    scripts: Mapping[str, str] | None = None,
    functions: Mapping[str, Function] | None = None,
    seed: int | None = None,
    replications: int | str | None = None,
    cell: int | None = None,
    threads: int | None = None,
    interpret: bool = False,
    out: StrPath | None = None,
    keep: Extra | Iterable[Extra] = (),
    progress: Progress = None,
) -> Results:
    """Runs every cell and replication of a scenario, or its search.

    Args:
        scenario: The path of a scenario, or its text.
        set: Changes by path, as in `{"workers.lab.count": 8}`. A value is a number, string, boolean, None,
            timedelta, date, Path, list, dict or DataFrame.
        scripts: The text of scripts by path, as in `{"mine.rhai": "fn admit(worker) { true }"}`.
        functions: What scripts may call as `external(name, [floats])`. Each takes a list and gives a number.
        seed: Replaces the scenario's seed.
        replications: The runs of each cell, or a precision such as "1%".
        cell: Runs only this cell of the variants and the sweep, counted from 0.
        threads: The runs at once. By default one for each core, or one in all with `functions`.
        interpret: Runs every hook in Rhai's interpreter: the same results, more slowly.
        out: A folder in which to store each run as it finishes. Those already there are skipped.
        keep: What to gather now, which would otherwise take the runs again when it is asked for.
        progress: Whether long work shows a bar, which by default it does in a terminal or a notebook. Or a
            function, which is called now and then with the share that is done.

    Raises:
        Error: For any mistake, and if any run failed.
    """
    asked = request(
        scenario,
        set=set,
        scripts=scripts,
        functions=functions,
        seed=seed,
        replications=replications,
        cell=cell,
        threads=threads,
        interpret=interpret,
        out=out,
        keep=keep,
    )

    def repeat(name: str) -> Report:
        # A function that keeps state could change these and leave every figure as it was.
        if asked.functions and name in ("tasks", "workunits", "events"):
            raise Error(f"runs with `functions` may not repeat, so run it with keep={name!r}")
        again = replace(asked, keep=(name,), out=asked.out if name == "page" else None)
        report: Report = finish(Job.run(again), progress)[0]
        return report

    # The page's charts cost next to nothing, unless stored runs must be done again for them.
    job = Job.run(replace(asked, keep=(*asked.keep, "page")) if asked.out is None else asked)
    report, failure = finish(job, progress)
    results = Results(report, asked.keep, repeat)
    if failure is not None:
        failure.results = results
        raise failure
    # The one cell that was chosen may be a baseline, with no use for them.
    results._warn(_unused(asked, job, results) if cell is None else [], stacklevel=2)
    return results


def _unused(asked: Request, job: Job, results: Results) -> list[str]:
    """A warning for each function and script that was given and had no effect."""
    read = {Path(file["name"]) for file in results._document["inputs"]} if asked.scripts else frozenset()
    scripts = (name for name, _ in asked.scripts if Path(os.path.normpath(name)) not in read)
    return [
        *(f"no script called the function `{name}`" for name in job.functions_never_called()),
        *(
            f"`scripts` has `{name}`, but nothing attaches or imports a script by that path"
            for name in scripts
        ),
    ]


def run_shard(
    scenario: StrPath,
    out: StrPath,
    shard: tuple[int, int],
    *,
    set: Mapping[str, object] | None = None,
    scripts: Mapping[str, str] | None = None,
    seed: int | None = None,
    replications: int | str | None = None,
    cell: int | None = None,
    threads: int | None = None,
    interpret: bool = False,
    progress: Progress = None,
) -> str:
    """Stores share `i` of `n` of the runs in `out`, where `shard` is `(i, n)`, and says what it did.

    `merge` reports them once every shard has ended. The other arguments are those of `run`.
    """
    asked = request(
        scenario,
        set=set,
        scripts=scripts,
        seed=seed,
        replications=replications,
        cell=cell,
        threads=threads,
        interpret=interpret,
        out=out,
    )
    if not (isinstance(shard, tuple | list) and len(shard) == 2):
        raise Error(f"`shard` must be a shard's number and how many there are, as in (0, 8), not {shard!r}")
    return str(finish(Job.run_shard(asked, path("out", out), "{}/{}".format(*shard)), progress)[0]).rstrip()


def merge(folder: StrPath, *, threads: int | None = None) -> Results:
    """The results of the runs that `out` or `--out` stored in a folder."""
    asked = Request(path("folder", folder), threads=whole("threads", threads, 1))

    def repeat(name: str) -> Report:
        if name != "page":
            raise Error(f"stored runs lack `{name}`; `simdsl.run` of their scenario can gather that")
        report: Report = finish(Job.merge(replace(asked, keep=(name,))), False)[0]
        Results(report, (), repeat)._warn([], stacklevel=5)
        return report

    report, failure = finish(Job.merge(asked), False)
    results = Results(report, (), repeat)
    if failure is not None:
        failure.results = results
        raise failure
    results._warn([], stacklevel=2)
    return results


def explain(
    scenario: StrPath,
    *,
    workunit: int | None = None,
    worker: int | None = None,
    set: Mapping[str, object] | None = None,
    scripts: Mapping[str, str] | None = None,
    functions: Mapping[str, Function] | None = None,
    seed: int | None = None,
    cell: int | None = None,
) -> str:
    """Tells the life of one workunit or worker in the first run of a cell, and which hook decided what.

    The other arguments are those of `run`.
    """
    numbers = whole("workunit", workunit, 0, bits=32), whole("worker", worker, 0, bits=32)
    given = [number for number in numbers if number is not None]
    if len(given) != 1:
        raise Error("give either `workunit` or `worker`")
    asked = request(scenario, set=set, scripts=scripts, functions=functions, seed=seed, cell=cell)
    return str(finish(Job.explain(asked, worker is not None, given[0]), None)[0])
