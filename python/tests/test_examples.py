"""The scripts in examples/, on the sample chain. Those for Spark find the tests' session."""

import runpy
import sys

import pytest
from support import ROOT


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        variables = runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out, variables

    return run


@pytest.mark.parametrize("what", ["transactions", "inputs"])
def test_counting_in_spark(example, spark, testdata, totals, what):
    printed, _ = example(f"spark_count_{what}.py", testdata)
    assert int(printed) == totals[what]


def test_the_notebook_draws_its_plot(example, testdata, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    _, variables = example("notebook.py", testdata, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert variables["types"].sum_horizontal().to_list() == pytest.approx([1] * 41)
    assert variables["rates"]["median"].min() > 0
