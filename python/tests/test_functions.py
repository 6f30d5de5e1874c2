"""Scripts that call Python."""

import itertools
import pickle
import traceback

import numpy as np
import pytest
from common import makespan, program, scenario, scheduled_by

import simdsl

POLICY = '\nfn admit(worker) { external("trust", [worker.id, 0.5]) > 0.0 }'


def run(trust, **options):
    return simdsl.run(scenario(), functions={"trust": trust}, **scheduled_by(POLICY), **options)


@pytest.mark.parametrize("interpret", [False, True])
@pytest.mark.parametrize("kind", [float, int, bool, np.float32, lambda number: np.array([number])])
def test_a_function_decides(kind, interpret):
    assert makespan(run(lambda facts: kind(facts == [1.0, 0.5]), interpret=interpret)) == 36_000


def test_threads_give_the_same_results():
    one, several = (run(sum, replications=8, threads=threads).to_dict() for threads in (1, 4))
    assert one == several


def test_an_exception_has_its_traceback_and_the_script_s_line():
    def trust(facts):
        return 1 / facts[0]

    with pytest.raises(
        simdsl.Error, match=r"(?s)`trust` failed: ZeroDivisionError.*policy\.rhai:2"
    ) as raised:
        run(trust, replications=5, threads=2)
    assert traceback.extract_tb(raised.value.__cause__.__traceback__)[-1].line == "return 1 / facts[0]"
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_an_exception_that_the_script_caught_is_not_blamed():
    script = 'fn on_start() { try { external("f", [1.0]); } catch { throw "my own"; } }'
    with pytest.raises(simdsl.Error, match="my own") as raised:
        simdsl.run(scenario(), functions={"f": lambda facts: facts[9]}, **scheduled_by(script))
    assert raised.value.__cause__ is None


@pytest.mark.parametrize(
    ("answer", "message"),
    [(None, "one number, not None"), ("1", "not '1'"), (np.ones(2), "one number"), (np.nan, "returned NaN")],
)
def test_an_answer_must_be_one_number(answer, message):
    with pytest.raises(simdsl.Error, match=message):
        run(lambda _: answer)


def test_an_exit_in_a_function_passes_through():
    def leave(_):
        raise SystemExit(3)

    with pytest.raises(SystemExit):
        run(leave, replications=3)


def test_a_function_may_run_a_simulation_itself():
    assert makespan(run(lambda facts: facts[0] * makespan(simdsl.run(scenario())))) == 36_000


def test_a_function_that_nothing_calls_is_warned_of():
    with pytest.warns(simdsl.Warning, match="no script called the function `trust`"):
        simdsl.run(scenario(), functions={"trust": sum})


def test_a_stuck_run_is_replayed_with_the_answers_that_it_had():
    # The timer keeps the run going after its last progress, so it must go back to that.
    script = POLICY + 'fn on_start() { on_timer("t"); } fn on_timer(name) { set_timer(name, hours(1)); }'
    calls = itertools.count()
    with pytest.warns(simdsl.Warning):
        results = simdsl.run(
            scenario(), functions={"trust": lambda _: next(calls) < 4}, **scheduled_by(script)
        )
    assert (results.runs["workunits.done"].item(), results.runs["end"].item()) == (4, 7200)
    with pytest.raises(simdsl.Error, match="may not repeat, so run it with keep='tasks'"):
        _ = results.tasks


def test_the_program_refuses_such_a_script_and_says_why(tmp_path):
    (tmp_path / "s.ron").write_text(scenario('scheduler: { "policy.rhai": {} }'))
    (tmp_path / "policy.rhai").write_text(POLICY)
    refusal = program(tmp_path / "s.ron")
    assert refusal.returncode == 2 and "`functions=` in Python" in refusal.stderr
