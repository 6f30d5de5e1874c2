"""What is raised, and what is warned of."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._results import Results


class Error(Exception):
    """A mistake in a study or in a call, or a run that failed. The text is the program's own.

    If a Python function raised the exception that failed a run, that is its `__cause__`.
    """

    __module__ = "simdsl"

    results: Results | None = None
    """If some runs failed, the results of the others."""

    def __reduce__(self) -> tuple[Any, ...]:
        # A pool of processes pickles exceptions, and results cannot be pickled.
        return type(self), self.args


class Warning(UserWarning):
    """A reason not to trust some figures, or an expectation that did not hold."""

    __module__ = "simdsl"
