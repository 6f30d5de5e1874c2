"""The manual's page and the examples run as they are."""

import re
import subprocess
import sys

import nbformat
from common import ROOT
from nbclient import NotebookClient

EXAMPLES = ROOT / "python/examples"


def test_the_manual_s_code_runs_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    for block in blocks:
        exec(block, names)
    assert len(blocks) >= 5


def test_the_notebook_shows_the_report_and_draws_its_figure():
    notebook = nbformat.read(EXAMPLES / "garli.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": EXAMPLES}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<iframe" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert "The curves cross at" in outputs[-1].text


def test_a_briefly_trained_agent_beats_sending_work_to_everyone():
    command = [sys.executable, EXAMPLES / "agent.py", "--generations", "4", "--replications", "8"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "everyone against agent: turnaround.mean is higher" in printed
    assert "tuned_threshold against agent" in printed
