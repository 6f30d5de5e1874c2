"""`simdsl.run` and its like do what the program does."""

import io
import json
import os
import signal
import subprocess
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import PROGRAM, makespan, program, scenario, scheduled_by

import simdsl

EXPERIMENT = """Scenario(
    replications: 3,
    workers: { "lab": (count: 4, scripts: { "failure_rates": { "error": 0.03 } }) },
    workloads: { "search": (initial: 30, size: Exponential(mean: "1 TFLOP")) },
    variants: { "once": {}, "NA": { "workloads.search.quorum": 2 } },
    sweep: { "workers.lab.count": [4, 6], "workloads.search.overhead": ["1min", "2min"] },
)"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "s.ron").write_text(EXPERIMENT)
    return tmp_path / "s.ron"


def read_csv(source):
    return pd.read_csv(source, keep_default_na=False, na_values="")


def assert_same(frame, table):
    def plain(frame):
        return {name: [None if pd.isna(it) else it for it in frame[name]] for name in frame}

    assert list(frame) == list(table) and len(frame) > 0
    assert plain(frame) == plain(table)


def test_every_output_is_the_program_s(path, tmp_path):
    options = ["--seed", 5, "--replications", 2, "--set", "workloads.search.deadline=6h"]
    results = simdsl.run(path, seed=5, replications=2, set={"workloads.search.deadline": "6h"})
    program(path, *options, "--report", "cli.html", "--histograms", "cli.hlog", cwd=tmp_path, check=True)
    for ending, name in {"txt": "text", "json": "json", "csv": "csv"}.items():
        program(path, *options, "--format", name, "--output", f"cli.{ending}", cwd=tmp_path, check=True)
    for ending in ["txt", "json", "csv", "html", "hlog"]:
        results.save(tmp_path / f"ours.{ending}")
        assert (tmp_path / f"ours.{ending}").read_text() == (tmp_path / f"cli.{ending}").read_text()
    assert f"{results}\n" == (tmp_path / "cli.txt").read_text()
    assert "&lt;svg" in results._repr_html_()
    assert_same(results.runs, read_csv(tmp_path / "cli.csv"))


@pytest.mark.parametrize("table", ["tasks", "workunits"])
def test_rows_are_the_program_s_whether_kept_or_gathered_later(path, tmp_path, table):
    program(path, f"--{table}", tmp_path / "rows.csv", check=True)
    for keep in [table, ()]:
        assert_same(getattr(simdsl.run(path, keep=keep), table), read_csv(tmp_path / "rows.csv"))


def test_events_and_explanations_are_the_program_s(path, tmp_path):
    program(path, "--cell", 1, "--replications", 1, "--events", tmp_path / "events.csv", check=True)
    assert_same(simdsl.run(path, cell=1, replications=1).events, read_csv(tmp_path / "events.csv"))
    assert simdsl.explain(path, worker=1, cell=2) == program("explain", path, "--worker=1", "--cell=2").stdout
    assert "failure_rates.outcome" in simdsl.run(path, keep="profile").profile


def test_rows_are_refused_once_the_scenario_has_changed(path):
    results = simdsl.run(path)
    path.write_text(EXPERIMENT.replace("30", "31"))
    with pytest.raises(simdsl.Error, match="gave other results"):
        _ = results.tasks


def test_cells_and_comparisons_follow_from_the_runs(path):
    results = simdsl.run(path)
    times = results.runs.pivot(index="replication", columns="cell", values="turnaround.mean")
    student = 4.302653  # For 95% and two degrees of freedom.
    assert results.cells["turnaround.mean"].tolist() == pytest.approx(times.mean().tolist())
    assert results.cells["ci95.turnaround.mean"].tolist() == pytest.approx((student * times.sem()).tolist())

    rows = results.comparisons.query("metric == 'turnaround.mean'")
    assert list(zip(rows.cell, rows.baseline, strict=True)) == [(4, 0), (5, 1), (6, 2), (7, 3)]
    assert rows["settings.workers.lab.count"].tolist() == [4, 4, 6, 6]
    assert rows.difference.tolist() == pytest.approx([(times[n + 4] - times[n]).mean() for n in range(4)])
    assert rows.verdict.tolist() == [it["verdict"] for it in results.to_dict()["comparisons"]]
    assert results.cells["settings.workloads.search.overhead"].tolist() == [60, 120] * 4
    assert simdsl.run(scenario()).comparisons.empty


def test_series_and_histograms_cover_every_cell_of_a_large_sweep():
    script = 'series("open"); fn on_done(workunit) { record("open", run.open_workunits); }'
    sweep = {"workloads.search.initial": range(79, 9, -1)}
    results = simdsl.run(scenario(), **scheduled_by(script, sweep=sweep))
    last = results.series.query("cell == 69")
    assert last.time.tolist() == [3600 * hour for hour in range(1, 6) for _ in range(2)]
    assert last.value.iloc[-1] == 0
    buckets = results.histograms.query("cell == 69 and name == 'turnaround'")
    assert buckets["count"].tolist() == [2] * 5
    assert buckets.value.tolist() == pytest.approx([3600 * hour for hour in range(1, 6)], rel=1e-3)


def test_polars_gets_the_same_tables_with_nulls():
    results = simdsl.run(scenario(), keep="tasks")
    tasks = pl.from_arrow(results.arrow("tasks"))
    assert tasks.columns == list(results.tasks)
    assert (tasks["computing"].sum(), tasks["due"].null_count()) == (36_000, 10)
    assert tasks["state"].to_list() == ["valid"] * 10
    for name in ["runs", "cells", "comparisons", "workunits", "events", "series", "histograms"]:
        assert pl.from_arrow(results.arrow(name)).shape == getattr(results, name).shape


@pytest.mark.parametrize(
    ("settings", "hours"),
    [
        ({"workers.lab.count": 5}, 2),
        ({"workers.lab.count": np.int64(10)}, 1),
        ({"workloads.search.overhead": timedelta(hours=1)}, 10),
        ({"workloads.search.overhead": pd.Timedelta(seconds=0.5)}, 5 + 2.5 / 3600),
        ({"workloads.search.overhead": np.timedelta64(3600 * 10**9, "ns")}, 10),
        ({"workloads.search.overhead": None, "oracle": np.True_}, 5),
        ({"workloads.search.priority": 1e-7}, 5),
        ({"workers.lab": {"count": 1, "speed": 'Empirical(["2 GFLOPS"])'}}, 5),
        ({"workers.lab": {"count": 1, "class": 'Linux(x86) "a" \\ b', "runs": ("search",)}}, 10),
    ],
)
def test_overrides_are_python_values(settings, hours):
    assert makespan(simdsl.run(scenario(), set=settings)) == pytest.approx(hours * 3600, rel=1e-12)


def test_a_path_is_from_the_working_folder_and_a_string_from_the_scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    Path("study/s.ron").write_text(scenario())
    Path("one.rhai").write_text("fn admit(worker) { worker.id == 0 }")
    Path("study/one.rhai").write_text("fn admit(worker) { true }")
    assert makespan(simdsl.run("study/s.ron", set={"scheduler": {Path("one.rhai"): {}}})) == 36_000
    attached = {"scheduler": {"one.rhai": {}}}
    assert makespan(simdsl.run("study/s.ron", set=attached)) == 18_000
    assert makespan(simdsl.run(scenario(), set=attached)) == 36_000
    assert makespan(simdsl.run(scenario(), set=attached, scripts={"one.rhai": "fn on_end() {}"})) == 18_000


@pytest.mark.parametrize("convert", [lambda frame: frame, lambda frame: pl.from_pandas(frame.reset_index())])
@pytest.mark.parametrize("zero", [pd.Timedelta(0), pd.Timestamp("2020-03-04 08:00:00.25+02:00")])
def test_hosts_jobs_and_availability_can_be_frames(convert, zero):
    def at(*hours):
        return [zero + pd.Timedelta(hours=hour) for hour in hours]

    hosts = pd.DataFrame({"id": ["pc"], "speed (GFLOPS)": [2.0]}).set_index("id")
    jobs = pd.DataFrame({"job": [1, 2], "arrival": at(0, 10), "size": [7.2e12, 3.6e12]}).set_index("job")
    periods = pd.DataFrame({"host": ["pc", "pc"], "start": at(0, 2), "end": at(0.5, 20)}).set_index("host")
    results = simdsl.run(
        scenario(),
        set={
            "workers.lab": {"hosts": convert(hosts), "availability": {"file": convert(periods)}},
            "workloads.search": {"trace": convert(jobs)},
            "start": zero if isinstance(zero, pd.Timestamp) else None,
        },
    )
    # The first job takes an hour, and waits an hour and a half for its host.
    assert results.workunits.turnaround.tolist() == [2.5 * 3600, 0.5 * 3600]


def test_shards_resume_and_merge_to_the_same_results(path, tmp_path):
    settings = {"workers.lab.hosts": pd.DataFrame({"cores": [1, 2, 1, 2, 1, 2]})}
    whole, out = simdsl.run(path, set=settings), tmp_path / "out"
    assert simdsl.run_shard(path, out, (0, 2), set=settings).startswith("Shard 0/2 has its 12 runs")
    with pytest.raises(simdsl.Error, match="missing 12 of 24 runs"):
        simdsl.merge(out)
    resumed, merged = simdsl.run(path, set=settings, out=out), simdsl.merge(out)
    for results in [resumed, merged]:
        assert_same(results.runs, whole.runs)
        assert results._repr_html_().count("&lt;svg") == whole._repr_html_().count("&lt;svg")
    assert_same(resumed.tasks, whole.tasks)
    assert json.loads(program("merge", out, "--format", "json").stdout) == merged.to_dict()


def test_a_search_gives_settings_that_can_be_set():
    search = {
        "search": {"runs": 40, "over": {"workers.lab.count": "Range(min: 1, max: 9)"}},
        "best": {"minimise": "workers.lab.count", "subject_to": ["makespan <= 7200"]},
    }
    results = simdsl.run(scenario(), set=search)
    assert results.best["settings"] == {"workers.lab.count": "5"}
    assert results.search["budget"] == 40
    assert makespan(simdsl.run(scenario(), set=results.best["settings"])) == 7200
    assert set(results.workunits.groupby(["cell", "replication"]).size()) == {10}


def test_a_precision_stands_for_replications(path):
    assert simdsl.run(path, cell=0, replications="20%").to_dict()["precision"]["reached"] <= 0.2


def test_warnings_and_broken_expectations_are_python_warnings_at_the_caller_s_line():
    with pytest.warns(simdsl.Warning) as caught:
        results = simdsl.run(scenario('duration: "90min", expect: ["workunits.done == 10"]'))
    texts = [str(it.message) for it in caught]
    assert texts == [*results.warnings, "`workunits.done == 10` does not hold in cell 0"] and len(texts) > 1
    assert {it.filename for it in caught} == {__file__}
    assert not results.expectations_hold


def test_a_mistake_has_the_program_s_message(path):
    with pytest.raises(simdsl.Error, match="did you mean") as raised:
        simdsl.run(path, set={"workers.lab.cuont": 1})
    assert f"{raised.value}\n" == program(path, "--set", "workers.lab.cuont=1").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": -1}, "`seed` must be a whole number"),
        ({"threads": 0}, "`threads` must be a whole number"),
        ({"replications": 2.5}, "`replications` must be a whole number"),
        ({"cell": 1}, "there is no cell 1"),
        ({"keep": "task"}, "`keep` takes any of"),
        ({"set": ["seed=1"]}, "`set` must be a dict"),
        ({"set": {"seed": object()}}, "`seed` cannot be set to"),
        ({"set": {"seed": float("nan")}}, "`seed` cannot be set to nan"),
        ({"set": {"seed": np.float32("nan")}}, "`seed` cannot be set to nan"),
        ({"set": {"duration": pd.NaT}}, "`NaT` is not a number"),
        ({"set": {"sweep": {"seed": {1, 2}}}}, "`sweep.seed` cannot be set to"),
        ({"functions": {"f": 1}}, "must map each name to a function"),
        ({"functions": {"f": len}, "out": "out"}, "`out` cannot be used with `functions`"),
    ],
)
def test_a_bad_argument_is_an_error_that_names_it(arguments, message):
    with pytest.raises(simdsl.Error, match=message):
        simdsl.run(scenario(), **arguments)


def test_no_output_replaces_an_input(tmp_path):
    (tmp_path / "hosts.csv").write_text("cores\n1\n2\n")
    results = simdsl.run(scenario(), set={"workers.lab.hosts": tmp_path / "hosts.csv"})
    with pytest.raises(simdsl.Error, match="already reads"):
        results.save(tmp_path / "hosts.csv")


def test_failed_runs_raise_an_error_that_holds_the_others():
    script = 'fn on_start() { if workers().len() == 3 { throw "too many"; } }'
    with pytest.raises(simdsl.Error, match=r"(?s)too many.*policy\.rhai:1.*cell=1, seed=1") as raised:
        simdsl.run(scenario(), **scheduled_by(script, sweep={"workers.lab.count": [2, 3]}))
    assert raised.value.results.runs.cell.tolist() == [0]


@pytest.mark.parametrize("interpret", [False, True])
def test_endless_recursion_is_only_an_error(interpret):
    script = "fn down(n) { down(n + 1) + 1 } fn admit(worker) { down(0) > 0 }"
    with pytest.raises(simdsl.Error, match="nested over the limit"):
        simdsl.run(scenario(), interpret=interpret, **scheduled_by(script))


def test_one_study_s_scripts_never_serve_the_next():
    for most in [1, 2] * 5:
        results = simdsl.run(scenario(), **scheduled_by(f"fn admit(worker) {{ worker.id < {most} }}"))
        assert makespan(results) == 36_000 / most


def test_the_program_has_its_exit_statuses_and_dies_of_ctrl_c(tmp_path):
    (tmp_path / "s.ron").write_text(scenario('expect: ["makespan < 1"]'))
    assert program("--version").stdout == f"simdsl {simdsl.__version__}\n"
    assert (program(tmp_path / "s.ron").returncode, program(tmp_path / "no.ron").returncode) == (1, 2)
    assert read_csv(io.StringIO(program(tmp_path / "s.ron", "--format=csv").stdout)).makespan[0] == 18_000

    endless = ["--set", "duration=1000y", "--set", "workloads.search.every=1h", "--out", tmp_path / "out"]
    with subprocess.Popen(
        [PROGRAM, tmp_path / "s.ron", *endless], stderr=subprocess.PIPE, text=True
    ) as child:
        while child.poll() is None and not (tmp_path / "out").exists():
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert "interrupted" in child.stderr.read()
    assert child.returncode == -signal.SIGINT


def test_the_program_gives_slurm_a_command_that_starts_it_again(tmp_path):
    (tmp_path / "s.ron").write_text(scenario())
    # This stand-in runs each job at once.
    (tmp_path / "sbatch").write_text(
        '#!/bin/sh\nfor word; do [ "$last" = --wrap ] && job=$word; last=$word; done\n'
        'SLURM_ARRAY_TASK_ID=0 SLURM_CPUS_ON_NODE=1 sh -c "$job" >&2 && echo 7\n'
    )
    (tmp_path / "sbatch").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    program("slurm", "s.ron", "--out", "out", "--format", "csv", cwd=tmp_path, env=environment, check=True)
    assert read_csv(tmp_path / "out/results.csv").makespan[0] == 18_000


@pytest.mark.parametrize("index", [pd.date_range("2024-03-04", periods=2), ["a", "b"]])
def test_an_index_that_holds_data_needs_a_name(index):
    jobs = pd.DataFrame({"run_time": [60, 60]}, index=index)
    with pytest.raises(simdsl.Error, match="holds more than row numbers, but has no name"):
        simdsl.run(scenario(), set={"workloads.search": {"trace": jobs}})


def test_a_script_that_nothing_uses_has_a_warning():
    arguments = scheduled_by("fn admit(worker) { true }")
    arguments["scripts"]["other.rhai"] = "fn admit(worker) { false }"
    with pytest.warns(simdsl.Warning, match="`scripts` has `other.rhai`, but nothing attaches") as caught:
        simdsl.run(scenario(), **arguments)
    assert len(caught) == 1


def test_a_duration_needs_its_unit_and_cut_text_is_no_path():
    with pytest.raises(simdsl.Error, match="has no unit"):
        simdsl.run(scenario(), set={"duration": np.timedelta64(90)})
    with pytest.raises(simdsl.Error) as caught:
        simdsl.run("Scenario(workers: {}")
    assert "no such file" not in str(caught.value)


def test_polars_joins_tasks_to_their_runs(path):
    results = simdsl.run(path, keep="tasks")
    tasks, runs = (pl.from_arrow(results.arrow(name)) for name in ("tasks", "runs"))
    assert len(tasks.join(runs, on=["cell", "variant", "replication"])) == len(tasks)
