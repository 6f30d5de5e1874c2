"""A scenario as a Gymnasium environment, in which an agent answers a script's calls."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ._errors import Error
from ._native import Episode, Job
from ._request import Extra, Function, StrPath, request, whole
from ._results import Results
from ._waiting import finish, stop

__all__ = ["Env"]

# The same as for replications: fifteen digits survive JSON readers and spreadsheets.
_SEEDS = 10**15


@dataclass(frozen=True)
class _Bounds:
    low: list[float]
    high: list[float]
    are_whole: bool
    are_single: bool


class Env(gymnasium.Env[NDArray[Any], Any]):
    """An episode is one run, and a step is one call of `external("act", observation)` by a script.

    The action is the result of that call. A step's reward is the sum of what scripts have given to
    `external("reward", [amount])` since the step before. When the run ends, the episode is `terminated`, the
    last observation is repeated, and `info["metrics"]` has the run's metrics.

    Args:
        scenario: The path of a scenario, or its text.
        observation_space: A `Box`, `Discrete` or `MultiDiscrete`. An observation outside it fails the run.
        action_space: A `Discrete`, or a `Box` of one number.
        act: The name under which scripts ask for an action.
        reward: The name under which they give rewards.
        set, scripts, functions, cell, interpret, keep: As for `simdsl.run`.
    """

    results: Results | None = None
    """Those of the latest episode that reached its end."""

    def __init__(
        self,
        scenario: StrPath,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        *,
        act: str = "act",
        reward: str = "reward",
        set: Mapping[str, object] | None = None,
        scripts: Mapping[str, str] | None = None,
        functions: Mapping[str, Function] | None = None,
        cell: int | None = None,
        interpret: bool = False,
        keep: Extra | Iterable[Extra] = (),
    ) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self._bounds, self._actions = _bounds(observation_space), _bounds(action_space)
        if len(self._actions.low) != 1:
            raise Error(f"a call has one result, so an action must be one number, unlike {action_space}")
        self._shape, self._type = observation_space.shape or (), observation_space.dtype
        asked = request(
            scenario,
            set=set,
            scripts=scripts,
            functions=functions,
            replications=1,
            cell=cell,
            interpret=interpret,
            keep=keep,
        )
        self._names = act, reward
        names = [name for name, _ in asked.functions]
        if not all(isinstance(name, str) and name not in names for name in self._names) or act == reward:
            raise Error("`act`, `reward` and each of `functions` must have a name of its own")
        stand_ins: list[tuple[str, Function]] = [(name, _refuse_top_level) for name in self._names]
        finish(Job.check_episode(replace(asked, functions=asked.functions + stand_ins)), False)
        # Choosing the only cell leaves out `best`, which would add runs.
        self._request = replace(asked, cell=asked.cell or 0)
        self._episode: Episode | None = None
        self._latest: list[float] = []
        self._has_warned = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Starts a run with this seed, or else with one that follows from the last seed given.

        `info["seed"]` is the run's own, with which `simdsl.run` has the same workers and work.
        """
        seed = whole("seed", seed, 0)
        if options:
            raise Error(f"an episode takes no options, but was given {options!r}")
        super().reset(seed=seed)
        self.close()
        if seed is None:
            seed = int(self.np_random.integers(_SEEDS))
        episode = self._episode = Episode(replace(self._request, seed=seed), *self._names, self._bounds)
        try:
            observation = episode.observe()
        except BaseException:
            self._abandon()
            raise
        if observation is None:
            self._end(episode)
            raise Error(f'the run ended, and no script had called `external("{self._names[0]}", [...])`')
        self._latest = observation
        return self._observation(), {"seed": seed}

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        """Answers the script's call, and plays the run up to the next one."""
        episode = self._episode
        if episode is None:
            raise Error("no episode is under way; call `reset` first")
        answer = self._answer(action)
        try:
            observation, reward = episode.step(answer)
        except BaseException:
            self._abandon()
            raise
        if observation is None:
            return self._observation(), reward, True, False, {"metrics": self._end(episode)}
        self._latest = observation
        return self._observation(), reward, False, False, {}

    def close(self) -> None:
        """Abandons the episode that is under way, if any."""
        if self._episode is not None:
            self._episode.job.cancel()
        self._episode = None

    def _abandon(self) -> None:
        episode, self._episode = self._episode, None
        if episode is not None:
            stop(episode.job)

    def _observation(self) -> Any:
        array = np.array(self._latest, self._type)
        return array.reshape(self._shape) if self._shape else array[0]

    def _answer(self, action: Any) -> float:
        try:
            answer = float(action.item() if hasattr(action, "item") else action)
        except (TypeError, ValueError, OverflowError):
            answer = math.nan
        bounds = self._actions
        stored = float(np.float32(answer)) if bounds.are_single else answer
        if not bounds.low[0] <= stored <= bounds.high[0] or (bounds.are_whole and not answer.is_integer()):
            raise Error(f"the action {action!r} is not in {self.action_space}")
        return answer

    def _end(self, episode: Episode) -> dict[str, float]:
        self._episode = None
        report, failure = finish(episode.job, False)
        if failure is not None:
            raise failure
        self.results = Results(report, self._request.keep, None)
        # An agent that is learning may earn thousands of warnings, all much the same.
        self._has_warned = self._has_warned or self.results._warn([], stacklevel=3)
        return dict(report.metrics())


def _bounds(space: spaces.Space[Any]) -> _Bounds:
    low: Any
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.Discrete):
        low, high = space.start, np.asarray(space.start + space.n - 1)
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    else:
        raise Error(f"a space must be a Box, a Discrete or a MultiDiscrete, not {space!r}")
    ends = (np.asarray(end, float).ravel().tolist() for end in (low, high))
    return _Bounds(next(ends), next(ends), np.dtype(space.dtype).kind != "f", space.dtype == np.float32)


def _refuse_top_level(_: list[float]) -> NoReturn:
    raise Error("only a hook may call it, and not the top level")
