"""Python values as the text that `--set` takes."""

from __future__ import annotations

import hashlib
import math
import numbers
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from ._errors import Error

# As in `Exponential(mean: "8h")` or `Empirical([1, 2])`, and unlike `Linux(x86)`.
_NAMED_RON = re.compile(r"""[A-Z]\w*\(\s*(\w+\s*:|[\["{\d.-]).*\)\s*""", re.DOTALL)
_UNITS = {"d": timedelta(days=1), "h": timedelta(hours=1), "min": timedelta(minutes=1)}


class Tables:
    """Writes DataFrames to files for a scenario to read: in `folder`, or else for as long as this lives."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def write(self, path: str, frame: Any) -> Path:
        """Gives the file, whose name tells of the setting's `path` and of the contents."""
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="simdsl-"))
            weakref.finalize(self, _remove, self._folder, os.getpid())
        data = _csv(frame, path).encode()
        name = re.sub(r"[^\w.]", "_", path)
        file = self._folder.absolute() / f"{name}-{hashlib.sha256(data).hexdigest()[:12]}.csv"
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            # Shards that start together all write it, and none may read half of it.
            draft = file.with_suffix(f".{os.urandom(8).hex()}")
            draft.write_bytes(data)
            draft.replace(file)
        except OSError as error:
            raise Error(f"cannot write the table for `{path}`: {error}") from error
        return file


def _remove(folder: Path, owner: int) -> None:
    # A forked process must leave its parent's files alone.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _csv(table: Any, path: str) -> str:
    import pandas as pd
    import pyarrow

    frame: pd.DataFrame = table if isinstance(table, pd.DataFrame) else pyarrow.table(table).to_pandas()
    levels = (frame.index.get_level_values(level) for level in range(frame.index.nlevels))
    if any(level.name is None and len(level) and level.dtype.kind not in "iu" for level in levels):
        raise Error(
            f"the index of the table for `{path}` holds more than row numbers, but has no name; name it with "
            "`rename_axis`, or drop it with `reset_index(drop=True)`"
        )
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame.copy(deep=False)
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "m" or pd.api.types.infer_dtype(column) == "timedelta":
            durations = pd.to_timedelta(column).map(_seconds, na_action="ignore")
            frame.isetitem(place, durations.to_numpy())
    return frame.to_csv(index=False, lineterminator="\n")


def override(path: str, value: object, tables: Tables) -> str:
    """`PATH=VALUE`. A string goes as it would on the command line."""
    if not isinstance(path, str):
        raise Error(f"a key of `set` must be a path such as 'workers.lab.count', not {path!r}")
    return f"{path}={value if isinstance(value, str) else _ron(value, path, tables)}"


def _ron(value: Any, path: str, tables: Tables) -> str:
    if value is None:
        return "None"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return value if _NAMED_RON.fullmatch(value) else _quoted(value)
    if isinstance(value, os.PathLike):
        return _quoted(str(Path(value).absolute()))
    if isinstance(value, timedelta):
        return _quoted(_duration(value))
    if isinstance(value, date):
        return _quoted(str(value))
    if getattr(value, "ndim", None) == 0:
        if value.dtype.name == "timedelta64":
            raise Error(f"`{path}` cannot be set to {value!r}, which has no unit")
        # NumPy's own `item` would turn a time in nanoseconds into a bare number.
        unit = {"m": "timedelta64[us]", "M": "datetime64[us]"}.get(value.dtype.kind)
        item = (value.astype(unit) if unit else value).item()
        if item is not None:
            return _ron(item, path, tables)
    elif isinstance(value, numbers.Integral):
        return str(int(value))
    elif isinstance(value, numbers.Real) and not math.isnan(value):
        return repr(float(value))
    elif isinstance(value, Mapping):
        entries = (f"{_key(key, path)}: {_ron(item, f'{path}.{key}', tables)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    elif hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns"):
        return _quoted(str(tables.write(path, value)))
    # A set has no order, so its cells would be numbered differently from one process to the next.
    elif isinstance(value, Iterable) and not isinstance(value, bytes | set | frozenset):
        return "[" + ", ".join(_ron(item, path, tables) for item in value) + "]"
    raise Error(
        f"`{path}` cannot be set to {value!r}: give a number, string, boolean, None, timedelta, date, Path, "
        "list, dict or DataFrame"
    )


def _key(key: object, path: str) -> str:
    if not isinstance(key, str | os.PathLike):
        raise Error(f"the keys in `{path}` must be strings or paths, not {key!r}")
    return _quoted(key if isinstance(key, str) else str(Path(key).absolute()))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _duration(duration: timedelta) -> str:
    whole = (f"{duration // unit}{name}" for name, unit in _UNITS.items() if duration and not duration % unit)
    return next(whole, _seconds(duration))


def _seconds(duration: timedelta) -> str:
    return f"{duration.total_seconds():.6f}".rstrip("0").rstrip(".") + "s"
