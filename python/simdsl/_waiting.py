"""Waiting for a job, with its progress shown and Ctrl-C heard."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeAlias

from ._errors import Error
from ._native import Job

Progress: TypeAlias = bool | Callable[[float], object] | None

_SECONDS_A_LOOK = 0.05
_LOOKS_BEFORE_A_BAR = 10
_SECONDS_TO_STOP = 0.2


def finish(job: Job, progress: Progress) -> tuple[Any, Error | None]:
    """Gives what the job made, and the error for those of its runs that failed."""
    try:
        _wait(job, progress)
    except BaseException:
        stop(job)
        raise
    return job.take()


def stop(job: Job) -> None:
    """Cancels a job. One that is busy with something else, such as reading a file, ends in the background."""
    job.cancel()
    if not job.wait(_SECONDS_TO_STOP):
        job.interrupt_functions()
        job.wait(_SECONDS_TO_STOP)


def _wait(job: Job, progress: Progress) -> None:
    report = progress if callable(progress) else None
    looks = 0
    with ExitStack() as stack:
        while not job.wait(_SECONDS_A_LOOK):
            looks += 1
            if looks == _LOOKS_BEFORE_A_BAR and (progress is True or (progress is None and _is_watched())):
                report = _bar(stack, job.share())
            if report:
                report(job.share())
    if callable(progress):
        progress(1.0)


def _is_watched() -> bool:
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return is_notebook or (sys.stderr is not None and sys.stderr.isatty())


def _bar(stack: ExitStack, start: float) -> Callable[[float], object]:
    from tqdm import tqdm

    layout = "{bar:40} {percentage:3.0f}%  about {remaining} left"
    bar = stack.enter_context(tqdm(total=1.0, initial=start, leave=False, bar_format=layout))
    return lambda share: bar.update(min(share, 1.0 - 1e-9) - bar.n)
