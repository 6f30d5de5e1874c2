"""Scenarios as Gymnasium environments."""

import os
import time

import gymnasium
import numpy as np
import pytest
from common import scenario, scheduled_by
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from gymnasium.utils.env_checker import check_env

import simdsl
from simdsl.gym import Env

POLICY = """
fn admit(worker) { external("act", [worker.id, now() / days(1)]) > 0.0 }
fn on_done(workunit) { external("reward", [1.0]); }
fn on_end() { external("reward", [-now() / hours(1)]); }
"""
RANDOM = {"workloads.search.size": 'Exponential(mean: "3.6 TFLOP")'}


def make(observations=None, actions=None, script=POLICY, settings=None, **options):
    observations, actions = observations or Box(0, 9, (2,), np.float64), actions or Discrete(2)
    return Env(scenario(), observations, actions, **scheduled_by(script, **settings or {}), **options)


def play(env, policy=lambda _: 1, seed=None):
    observation, _ = env.reset(seed=seed)
    steps, is_over = [], False
    while not is_over:
        seen = observation.tolist()
        observation, reward, is_over, _, info = env.step(policy(observation))
        steps.append((seen, reward))
    return steps, info["metrics"]


@pytest.mark.filterwarnings("error", "ignore::simdsl.Warning")
@pytest.mark.parametrize("actions", [Discrete(2), Box(-1, 1, (1,)), Box(-1, 1, ())])
def test_gymnasium_s_check_passes(actions):
    options = {"observations": Box(0, 9, (2,)), "actions": actions, "settings": RANDOM}
    gymnasium.register(f"simdsl/Test-v{len(gymnasium.registry)}", make, kwargs=options)
    check_env(gymnasium.make(list(gymnasium.registry)[-1]).unwrapped)


@pytest.mark.parametrize(("policy", "hours"), [(lambda _: 1, 5), (lambda seen: seen[0] == 0, 10)])
def test_actions_decide_and_every_reward_arrives(policy, hours):
    steps, metrics = play(make(), policy)
    assert metrics["makespan"] == hours * 3600
    assert sum(reward for _, reward in steps) == 10 - hours


def test_a_seed_repeats_an_episode_and_those_after_it():
    env = make(settings=RANDOM)
    first, second, other = ([play(env, seed=seed), play(env), play(env)] for seed in (7, 7, 8))
    np.testing.assert_equal(first, second)
    assert len({metrics["makespan"] for _, metrics in first + other}) == 6


def test_an_episode_is_the_run_of_its_seed():
    env = make(settings=RANDOM, keep="tasks")
    play(env, seed=7)
    functions = {"act": lambda _: 1, "reward": len}
    results = simdsl.run(
        scenario(), functions=functions, seed=7, keep="tasks", **scheduled_by(POLICY, **RANDOM)
    )
    assert env.results.runs.equals(results.runs) and env.results.tasks.equals(results.tasks)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("vector", [gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv])
def test_environments_side_by_side_do_not_meet(vector):
    envs = vector([lambda: make(settings=RANDOM, interpret=True)] * 2)
    alone = [[seen for seen, _ in play(make(settings=RANDOM), seed=seed)[0]] for seed in (3, 4)]
    together = [envs.reset(seed=3)[0]] + [envs.step(np.ones(2, int))[0] for _ in range(30)]
    envs.close()
    for place, expected in enumerate(alone):
        assert [seen[place].tolist() for seen in together[: len(expected)]] == expected


def test_a_stuck_run_asks_and_rewards_nothing_twice():
    script = POLICY + 'fn on_start() { on_timer("t"); } fn on_timer(name) { set_timer(name, hours(1)); }'
    answers = iter([1] * 4 + [0] * 2)
    with pytest.warns(simdsl.Warning):
        steps, metrics = play(make(script=script), lambda _: next(answers))
    assert (metrics["workunits.done"], sum(reward for _, reward in steps)) == (4, 4 - 2)


@pytest.mark.parametrize(
    ("space", "observation", "expected"),
    [(Discrete(3, start=1), "3", 3), (MultiDiscrete([2, 3]), "1, 2", [1, 2]), (Box(0.1, 1), "0.1", [0.1])],
)
def test_an_observation_has_the_form_of_its_space(space, observation, expected):
    env = make(space, script=f'fn on_start() {{ external("act", [{observation}]); }}')
    seen, _ = env.reset()
    assert seen in space and seen.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observations": Box(0, 9, (3,))}, r"(?s)length of 2, and `observation_space` of 3.*policy\.rhai:2"),
        ({"observations": Box(0, 0.5, (2,))}, "item 0 of the observation is 1"),
        ({"observations": MultiDiscrete([2, 2])}, "whole numbers"),
        ({"actions": Box(0, 1, (2,))}, "must be one number"),
        ({"actions": Discrete(2, start=5)}, "the action 1 is not in"),
        ({"script": "fn on_start() {}"}, "no script had called"),
        ({"script": 'external("act", [1, 1]); fn on_start() {}'}, "only a hook may call it"),
        ({"script": POLICY.replace("[1.0]", "[1.0, 2.0]")}, "one finite number"),
        ({"settings": {"sweep": {"seed": [1, 2]}}}, "but there are 2 cells"),
        ({"functions": {"act": len}}, "a name of its own"),
    ],
)
def test_mistakes_are_errors(options, message):
    with pytest.raises(simdsl.Error, match=message):
        play(make(**options))


def test_a_step_needs_an_episode():
    env = make()
    play(env)
    with pytest.raises(simdsl.Error, match="call `reset` first"):
        env.step(1)


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="counts threads as Linux shows them")
def test_abandoned_episodes_leave_no_threads():
    before = len(os.listdir("/proc/self/task"))
    for _ in range(50):
        env = make()
        env.reset()
        env.reset()
    # The library keeps up to eight idle threads for later runs.
    assert any(time.sleep(0.1) or len(os.listdir("/proc/self/task")) <= before + 10 for _ in range(100))


def test_a_metric_without_data_is_nan():
    _, metrics = play(make())
    assert np.isnan(metrics["unfinished_age.mean"])
