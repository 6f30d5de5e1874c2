"""The arguments of a call, checked and put in the form that the native part reads."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from ._errors import Error
from ._values import Tables, override

StrPath: TypeAlias = "str | os.PathLike[str]"
Function: TypeAlias = Callable[[list[float]], Any]
Extra: TypeAlias = Literal["tasks", "workunits", "events", "histograms", "series", "profile", "page"]


@dataclass(frozen=True)
class Request:
    path: str
    """The scenario file, or the folder of `text`."""
    text: str | None = None
    scripts: list[tuple[str, str]] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    seed: int | None = None
    replications: int | None = None
    cell: int | None = None
    threads: int | None = None
    interpret: bool = False
    functions: list[tuple[str, Function]] = field(default_factory=list)
    out: str | None = None
    keep: tuple[str, ...] = ()
    tables: Tables | None = None
    """Held so that the files which `overrides` name stay."""


def request(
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
) -> Request:
    """The arguments are those of `simdsl.run`."""
    source = path("scenario", scenario)
    is_text = isinstance(scenario, str) and bool(re.search(r"\n|\)\s*$|^\s*Scenario\s*\(", source))
    folder = None if out is None else path("out", out)
    kept = _extras(keep)
    if folder is not None and functions:
        raise Error("`out` cannot be used with `functions`: stored runs could not tell if a function changed")
    if folder is not None and kept:
        raise Error("`out` cannot be used with `keep`, since stored runs lack what it asks for")

    tables = Tables(None if folder is None else Path(folder, "tables"))
    overrides = [override(key, value, tables) for key, value in _items("set", set)]
    if isinstance(replications, str):
        overrides.append(f"replications={replications}")
        replications = None
    return Request(
        path="" if is_text else source,
        text=source if is_text else None,
        scripts=_named("scripts", scripts, "a script's text", lambda text: isinstance(text, str)),
        overrides=overrides,
        seed=whole("seed", seed, 0),
        replications=whole("replications", replications, 1),
        cell=whole("cell", cell, 0),
        # Python runs one function at a time anyway, and on one thread a function that keeps state repeats.
        threads=1 if functions and threads is None else whole("threads", threads, 1),
        interpret=bool(interpret),
        functions=_named("functions", functions, "a function", callable),
        out=folder,
        keep=kept,
        tables=tables,
    )


def path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise Error(f"`{name}` must be a string or a path, not {type(value).__name__}")
    return os.fsdecode(value)


def whole(name: str, value: object, least: int, bits: int = 64) -> int | None:
    if value is None:
        return None
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Integral)
        or not least <= int(value) < 2**bits
    ):
        raise Error(f"`{name}` must be a whole number, at least {least} and below 2**{bits}, not {value!r}")
    return int(value)


def _extras(keep: object) -> tuple[str, ...]:
    kept = tuple(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else (keep,)
    for name in kept:
        if name not in get_args(Extra):
            raise Error(f"`keep` takes any of {', '.join(map(repr, get_args(Extra)))}, not {name!r}")
    return tuple(map(str, kept))


def _items(name: str, mapping: object) -> list[tuple[Any, Any]]:
    if not isinstance(mapping, Mapping | None):
        raise Error(f"`{name}` must be a dict, not {type(mapping).__name__}")
    return list((mapping or {}).items())


def _named(name: str, mapping: object, noun: str, fits: Callable[[object], bool]) -> list[tuple[str, Any]]:
    items = _items(name, mapping)
    for key, value in items:
        if not (isinstance(key, str) and fits(value)):
            raise Error(f"`{name}` must map each name to {noun}, but has {key!r}: {value!r}")
    return items
