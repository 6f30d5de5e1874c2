"""Learns which workers to avoid, and is then compared with the stdlib's `threshold` on fresh seeds.

The policy is a weighted sum of a worker's record, and the cross-entropy method learns the weights. For a fair
contest `threshold` is also tuned, with as many runs as the agent had episodes.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

import simdsl
from simdsl.gym import Env

HERE = Path(__file__).parent
SCENARIO = HERE / "../../scripts/unreliable_workers/scenario.ron"
LEARNED: dict[Path, object] = {HERE / "learned.rhai": {}}
THRESHOLD: dict[str, object] = {"scheduler": {"threshold": {}}}
CANDIDATES, ELITE = 12, 4
# Training has the seeds from 0 up, and tuning those that follow from the scenario's.
FRESH_SEED = 1_000_000

Vector = NDArray[np.float64]


def act(weights: Vector, record: Vector | list[float]) -> int:
    """1 gives the worker work. One without a record always gets some."""
    return int(1.0 + weights @ record > 0.0)


def total_reward(env: Env, weights: Vector, seed: int) -> float:
    record, _ = env.reset(seed=seed)
    total, is_over = 0.0, False
    while not is_over:
        record, reward, is_over, _, _ = env.step(act(weights, record))
        total += reward
    return total


def learn(generations: int) -> Vector:
    env = Env(
        SCENARIO, Box(0, 1, (4,), np.float64), Discrete(2), set={"variants": None, "scheduler": LEARNED}
    )
    random = np.random.default_rng(0)
    mean, spread = np.zeros(4), np.full(4, 4.0)
    for generation in range(generations):
        candidates = random.normal(mean, spread, (CANDIDATES, 4))
        # One seed for all, so that the candidates meet the same workers and the same work.
        totals = np.array([total_reward(env, weights, seed=generation) for weights in candidates])
        elite = candidates[np.argsort(totals)[-ELITE:]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.5
        print(f"generation {generation}: median reward {np.median(totals):.0f}, weights {mean.round(1)}")
    return mean


def tune_threshold(runs: int) -> dict[str, float]:
    names = ["availability", "reliability"]
    over = {f"scheduler.threshold.{name}": "Range(min: 0.01, max: 0.99)" for name in names}
    search = {"search": {"runs": runs, "over": over}, "best": {"minimise": "turnaround.mean"}}
    best = simdsl.run(SCENARIO, set={"variants": {"threshold": THRESHOLD}, **search}).best
    assert best is not None
    return {name: float(best["settings"][path]) for name, path in zip(names, over, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=15)
    parser.add_argument("--replications", type=int, default=40)
    arguments = parser.parse_args()

    # Some candidates refuse nearly everyone, and leave work unfinished.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", simdsl.Warning)
        weights = learn(arguments.generations)
    tuned = tune_threshold(arguments.generations * CANDIDATES)
    print(f"tuned threshold: {tuned}\n")

    # Each variant is compared with the first.
    variants = {
        "agent": {"scheduler": LEARNED},
        "everyone": {},
        "threshold": THRESHOLD,
        "tuned_threshold": {"scheduler": {"threshold": tuned}},
    }
    results = simdsl.run(
        SCENARIO,
        set={"variants": variants},
        functions={"act": lambda record: act(weights, record), "reward": lambda _: 0.0},
        seed=FRESH_SEED,
        replications=arguments.replications,
    )
    print(results)


if __name__ == "__main__":
    main()
