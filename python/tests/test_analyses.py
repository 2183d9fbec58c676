"""Balances, unspent outputs, buckets, flows, series, the graph and prices."""

import json
import pickle
from datetime import UTC, date, datetime

import polars as pl
import pyarrow.parquet as pq
import pytest
from support import FULL_NODES, assert_same_rows, expected_balances, plain_copy

import blkdat


@pytest.mark.parametrize("name", FULL_NODES)
def test_balances_and_utxos_are_the_nodes(shared_data, name):
    node = shared_data(f"nodes/{name}")
    chain = blkdat.open(node)
    for height, expected in expected_balances(node):
        assert_same_rows(chain.balances(at_height=height).to_arrow(), expected, ["script_pubkey"])
    summary = json.loads((node / "expected/summary.json").read_text())
    values = chain.utxos("value").to_polars()["value"]
    assert (len(values), values.sum()) == (summary["utxos"], summary["utxo_value"])


def test_a_pruned_source_is_refused_at_once(shared_data):
    with pytest.raises(blkdat.MissingHeightsError, match="heights 0-526"):
        blkdat.open(shared_data("nodes/regtest-pruned")).balances()


def test_the_keywords_choose_rows(chain, totals, tmp_path):
    every = chain.table("balances").to_polars()
    assert len(chain.balances(funded=True).to_polars()) == totals["funded_scripts"]
    assert chain.balances("balance", top=1).to_polars().item() == totals["largest_balance"]
    some = chain.balances(min_balance=10**6, max_balance=10**9).to_polars()
    assert some.equals(every.filter(pl.col("balance").is_between(10**6, 10**9)))
    assert "pubkey" not in chain.balances(merge_pubkeys=True).to_polars()["script_type"]

    listed = every.drop_nulls("address").head(2)
    (tmp_path / "ours.txt").write_text("\n".join(listed["address"]))
    for addresses in [listed["address"], ",".join(listed["address"]), tmp_path / "ours.txt"]:
        assert chain.balances(addresses=addresses).to_polars().equals(listed)


def test_cutoffs_are_heights_and_dates(shared_data):
    chain = blkdat.open(shared_data("nodes/mainnet"))
    day = date(2009, 1, 20)
    last = next(block.height for block in chain.blocks() if block.time.date() > day) - 1
    rows = chain.balances(at_height=range(5, 7), at_date=day, month_ends=True, top=1).to_polars()
    assert rows["cutoff_height"].to_list()[:3] == [5, 6, last]
    assert [str(each) for each in rows["cutoff_date"][2:]] == ["2009-01-20", "2009-01-31"]
    assert chain.utxos(at_date="2009-01-20").schema.metadata[b"height"] == str(last).encode()


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ({"at_hieght": 1}, blkdat.UsageError, "the nearest is at_height"),
        ({"at_height": -1}, blkdat.UsageError, "invalid at_height"),
        ({"at_height": []}, blkdat.UsageError, "is empty"),
        ({"at_height": 401}, blkdat.MissingHeightsError, "height 401"),
        ({"at_date": "2100-01-01"}, blkdat.MissingHeightsError, "2100-01-01"),
        ({"at_date": datetime(2020, 1, 1, tzinfo=UTC)}, blkdat.UsageError, "give a date"),
        ({"min_balance": 0.5}, blkdat.UsageError, "it is an int"),
        ({"addresses": ["nonsense"]}, blkdat.UsageError, "not a regtest address"),
    ],
)
def test_wrong_keywords_name_their_cause(chain, query, error, message):
    with pytest.raises(error, match=message):
        chain.balances(**query)


def test_an_analysis_raises_on_damage(altered, tmp_path):
    table = blkdat.open(altered).balances()
    for read in [table.to_arrow, lambda: table.write(tmp_path / "balances.csv")]:
        with pytest.raises(blkdat.DamagedError):
            read()


def test_buckets_and_flows_add_up_to_the_balances(chain, totals):
    buckets = chain.buckets().to_polars().filter(pl.col("width").is_null())
    assert buckets["script_count"].sum() == totals["funded_scripts"]
    flows = chain.flows().scan_polars()
    net = (pl.col("received") - pl.col("sent")).sum()
    assert flows.select(net).collect().item() == totals["utxo_value"]
    early = flows.filter(pl.col("height") <= 150).select(net).collect().item()
    assert early == chain.balances(at_height=150).scan_polars().select(net).collect().item()


def test_series(chain, totals):
    hours = chain.series("hour", ["time", "fees"]).to_polars()
    assert hours["fees"].sum() == totals["fees"]
    assert len(hours) > len(chain.series().to_polars())
    with pytest.raises(blkdat.UsageError):
        chain.series("week")


def test_the_graph(chain, totals, tmp_path):
    graph = chain.graph()
    vertices, edges = graph.vertices.to_polars(), graph.edges.to_polars()
    assert vertices["fees"].sum() == totals["fees"]
    assert vertices["received"].sum() == edges["value"].sum()
    assert "txid" in chain.graph(per_transaction=True).edges.columns
    assert "transaction" in chain.graph(max_pairs=1).vertices.to_polars()["kind"]

    summary = graph.write(tmp_path)
    assert (summary.vertices, summary.edges) == (len(vertices), len(edges))
    assert_same_rows(pq.read_table(tmp_path / "edges.parquet"), graph.edges.to_arrow())
    graph.write(tmp_path, tool="gephi")
    assert "Source" in pl.read_csv(tmp_path / "edges.csv").columns


@pytest.mark.parametrize(
    "make", [blkdat.Chain.flows, blkdat.Chain.series, lambda c: c.graph().edges]
)
def test_spent_outputs_outside_the_source_are_announced(chain, tmp_path, make):
    late = blkdat.open(plain_copy(chain.between(300, 400), tmp_path))
    with pytest.warns(blkdat.UnknownSpentOutputsWarning):
        make(late).to_arrow()


def test_prices(tmp_path):
    trades = tmp_path / "bitstampUSD.csv"
    trades.write_text(
        "1700000000,100.0,1.0\n1700000001,200.0,3.0\nnonsense,1,1\n1700003600,50.0,1.0\n"
    )
    with pytest.raises(blkdat.DataError, match="line 3"):
        blkdat.prices(trades).to_arrow()
    table = pickle.loads(pickle.dumps(blkdat.prices(trades, "hour", lenient=True)))
    assert table.to_polars()["currency", "price"].rows() == [("USD", 175), ("USD", 50)]
    assert table.files == [blkdat.PriceFile(str(trades), rows=3, skipped_rows=1)]
    with pytest.raises(blkdat.UsageError, match="invalid decimal"):
        blkdat.prices(trades, decimal="dot?")


def test_analyses_pickle(chain):
    for table in [chain.balances(top=3), chain.series(), chain.graph().edges]:
        assert pickle.loads(pickle.dumps(table)).to_arrow().equals(table.to_arrow())
