"""The results of an experiment, as DataFrames and as the program's outputs."""

from __future__ import annotations

import html
import io
import json
import warnings
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, get_args

from . import _request
from ._errors import Error, Warning
from ._native import Report

# These take half a second to import, which the `simdsl` program must not pay.
if TYPE_CHECKING:
    import pandas as pd
    import pyarrow

TableName: TypeAlias = Literal[
    "runs", "cells", "comparisons", "tasks", "workunits", "events", "series", "histograms"
]
_Found = TypeVar("_Found")
_OUTPUTS = {".txt": "text", ".json": "json", ".csv": "csv", ".html": "page", ".hlog": "histograms"}


class Results:
    """What `simdsl.run` found. Printing it gives the program's report, and a notebook shows its page.

    Times are in seconds, and a figure without data is NaN. What was not among the run's `keep` is gathered
    when it is first asked for, by doing the runs again.
    """

    __module__ = "simdsl"

    def __init__(self, report: Report, kept: tuple[str, ...], repeat: Callable[[str], Report] | None) -> None:
        self._report, self._kept, self._repeat = report, kept, repeat
        self._repeated_texts: dict[str, str] = {}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each finished run, with the columns of `--format csv`."""
        return self._table("runs", categories=False)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each cell: each metric's mean, and as `ci95.METRIC` the half-width of its interval."""
        return self._table("cells", categories=False)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """A row for each metric of each cell that is compared with its `baseline`, the first variant's cell.

        `difference` is the cell less the baseline, paired by replication, and `ci95` is its half-width.
        The leading metrics have a `verdict`. Read the `caveat` before ranking by any row.
        """
        import pandas as pd

        document, numbers = self._document, self.cells["cell"].tolist()
        rows = [
            (
                numbers[comparison["cell"]],
                numbers[comparison["baseline"]],
                difference["metric"],
                difference["mean"],
                difference["ci95"],
                difference.get("verdict"),
                (difference if "verdict" in difference else comparison).get("caveat"),
            )
            for comparison in document["comparisons"]
            for difference in comparison["differences"]
        ]
        columns = ["cell", "baseline", "metric", "difference", "ci95", "verdict", "caveat"]
        types = {"cell": int, "baseline": int, "difference": float, "ci95": float}
        names = self.cells.filter(regex=r"^(cell$|variant$|settings\.)")
        return names.merge(pd.DataFrame(rows, columns=columns).astype(types), on="cell")

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """A row for each task of every run, with the columns of `--tasks`."""
        return self._table("tasks")

    @cached_property
    def workunits(self) -> pd.DataFrame:
        """A row for each workunit of every run, with the columns of `--workunits`."""
        return self._table("workunits")

    @cached_property
    def events(self) -> pd.DataFrame:
        """Every event of an experiment of one run, with the columns of `--events`."""
        import pandas as pd

        types: Any = dict.fromkeys(["worker", "workunit", "task"], "Int64")
        types |= dict.fromkeys(["event", "workload", "by"], "category") | {"time": float}
        return pd.read_csv(
            io.StringIO(self._text("events")), dtype=types, keep_default_na=False, na_values=""
        )

    @cached_property
    def series(self) -> pd.DataFrame:
        """The `time` and `value` of each point of scripts' series, by `name`, in each cell's first run."""
        return self._table("series")

    @cached_property
    def histograms(self) -> pd.DataFrame:
        """The `value` and `count` of each bucket of each histogram, by `name`, pooled over a cell's runs."""
        return self._table("histograms")

    def arrow(self, table: TableName = "runs") -> pyarrow.Table:
        """One of the tables for Arrow, with null for no data: `polars.from_arrow(results.arrow("tasks"))`."""
        import pyarrow

        if table not in get_args(TableName):
            raise Error(f"there is no table {table!r}; there are {', '.join(get_args(TableName))}")
        frame = getattr(self, table)
        if "variant" in frame:
            # Polars joins only keys of one type, and the long tables hold this one as categories.
            frame = frame.astype({"variant": self.cells["variant"].dtype})
        return pyarrow.Table.from_pandas(frame, preserve_index=False)

    @property
    def best(self) -> dict[str, Any] | None:
        """The answer to `best` or to a search, as the JSON has it. Its `settings` can be given to `set`."""
        best: dict[str, Any] | None = self._document["best"]
        return best

    @property
    def search(self) -> dict[str, Any] | None:
        """What a search tried and learnt, as the JSON has it."""
        return self._document.get("search")

    @property
    def warnings(self) -> list[str]:
        """The reasons not to trust some figures."""
        return self._report.warnings()

    @property
    def notes(self) -> list[str]:
        """The oddities of the data files and what was done about them, and workers that stood idle."""
        return self._report.notes()

    @property
    def expectations_hold(self) -> bool:
        """Whether every cell met the scenario's `expect`."""
        return not self._report.broken_expectations()

    @cached_property
    def profile(self) -> str:
        """Each hook's calls and time, as `--profile` shows them."""
        return self._text("profile")

    def to_dict(self) -> dict[str, Any]:
        """All that `--format json` gives."""
        document: dict[str, Any] = json.loads(self._text("json"))
        return document

    def save(self, path: _request.StrPath) -> None:
        """Writes the output that the name's ending stands for: .txt, .json, .csv, .html or .hlog."""
        name = _request.path("path", path)
        output = _OUTPUTS.get(Path(name).suffix.lower())
        if output is None:
            raise Error(f"cannot write `{name}`: the name must end in one of {', '.join(_OUTPUTS)}")
        self._report.save(name, self._text(output))

    def __repr__(self) -> str:
        return self._text("text").rstrip("\n")

    def _repr_html_(self) -> str | None:
        if self._repeat is None and "page" not in self._kept:
            return None
        # A frame keeps the page's styles from the notebook's own.
        return (
            f'<iframe title="simdsl report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 640px; border: 0; resize: vertical" '
            f'srcdoc="{html.escape(self._text("page"))}"></iframe>'
        )

    def _warn(self, others: list[str], stacklevel: int) -> bool:
        """Gives whether there was anything to warn of."""
        broken = [f"`{what}` does not hold in {cell}" for what, cell in self._report.broken_expectations()]
        texts = self.warnings + broken + others
        for text in texts:
            warnings.warn(text, Warning, stacklevel + 1)
        return bool(texts)

    @cached_property
    def _document(self) -> dict[str, Any]:
        return self.to_dict()

    def _text(self, name: str) -> str:
        text = self._report.text(name)
        if text is None and name not in self._repeated_texts:
            self._repeated_texts[name] = self._gather(name, Report.text)
        return self._repeated_texts[name] if text is None else text

    def _table(self, name: str, categories: bool = True) -> pd.DataFrame:
        is_there = name in self._kept or name not in ("tasks", "workunits")
        columns = (is_there and self._report.table(name)) or self._gather(name, Report.table)
        return _frame(columns, categories)

    def _gather(self, name: str, read: Callable[[Report, str], _Found | None]) -> _Found:
        if self._repeat is None:
            raise Error(f"an episode cannot be done again for `{name}`; give the environment keep={name!r}")
        again = self._repeat(name)
        found = read(again, name)
        if found is None or again.text("json") != self._report.text("json"):
            raise Error(
                f"doing the runs again for `{name}` gave other results, so a file or a function has changed; "
                f"run it with keep={name!r}"
            )
        return found


def _frame(columns: dict[str, tuple[str, bytearray, list[str] | None]], categories: bool) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    def array(kind: str, data: bytearray, names: list[str] | None) -> Any:
        values: Any = np.frombuffer(data, kind)
        if names is not None:
            labels = pd.Categorical.from_codes(values, pd.Index(names, dtype=str))
            return labels if categories else labels.astype(labels.categories.dtype)
        if kind == "int64" and (missing := values < 0).any():
            return pd.arrays.IntegerArray(values, missing)
        return values

    # A frame of many uncopied columns is slow to work on, and a long one is slow to copy.
    return pd.DataFrame({name: array(*column) for name, column in columns.items()}, copy=not categories)
