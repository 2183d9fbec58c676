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


def test_top_addresses_in_spark(example, spark, testdata, chain):
    printed, _ = example("spark_top_addresses.py", testdata)
    rows = chain.balances().to_polars().drop_nulls("address")
    rows = rows.sort("balance", "address", descending=[True, False]).head(10)
    found = [line.replace(",", "").replace(".", "").split() for line in printed.splitlines()]
    assert [(int(balance), address) for balance, address in found] == rows[
        "balance", "address"
    ].rows()


def test_the_graph_in_spark(example, spark, testdata, chain, tmp_path):
    printed, _ = example("spark_graph.py", testdata, tmp_path / "graph")
    payers, _, satoshis, _, address = printed.splitlines()[0].split()
    edges = chain.graph(addresses=[address]).edges.to_polars()
    paid = edges.filter(edges["dst"] == address, edges["src"] != address)
    assert (int(payers), int(satoshis)) == (paid.height, paid["value"].sum())
