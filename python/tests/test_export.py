"""Exports and single files, as other libraries read them."""

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest
from support import NODES, TABLES, assert_as_node_says

import blkdat

READERS = {
    "pyarrow": pq.read_table,
    "polars": lambda directory: pl.read_parquet(directory / "*.parquet").to_arrow(),
    "duckdb": lambda directory: duckdb.read_parquet(f"{directory}/*.parquet").to_arrow_table(),
}


@pytest.mark.parametrize("name", NODES)
def test_libraries_read_the_export(shared_data, tmp_path, name):
    node = shared_data(f"nodes/{name}")
    blkdat.open(node).export(tmp_path)
    for table in TABLES:
        for read in READERS.values():
            assert_as_node_says(read(tmp_path / table), node, table)


def test_spark_reads_the_export(spark, shared_data, tmp_path):
    node = shared_data("nodes/regtest-edge")
    blkdat.open(node).export(tmp_path)
    for table in TABLES:
        rows = spark.read.parquet(str(tmp_path / table)).toArrow()
        assert_as_node_says(rows, node, table, ordered=False)


def test_an_export_takes_choices_and_is_brought_up_to_date(chain, totals, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    choices = {"tables": ["outputs"], "columns": "height,value", "format": "csv"}
    assert chain.export("~/out", dry_run=True, **choices).blocks_added == 401
    assert not (tmp_path / "out").exists()

    chain.between(0, 99).export("~/out", **choices)
    summary = chain.export("~/out", **choices)
    assert (summary.blocks_added, summary.exported.ranges) == (301, [(0, 400)])
    assert [(each.name, each.rows) for each in summary.tables] == [("outputs", totals["outputs"])]
    assert pl.read_csv(tmp_path / "out/outputs/*.csv")["value"].sum() == totals["output_value"]


@pytest.mark.parametrize("wrong", [{"tables": "block"}, {"columns": "valeu"}, {"format": "xls"}])
def test_wrong_choices_are_usage_errors(chain, tmp_path, wrong):
    with pytest.raises(blkdat.UsageError):
        chain.export(tmp_path, **wrong)


def test_a_table_is_written_whole_or_not_at_all(chain, altered, totals, tmp_path):
    assert chain.table("outputs").write(tmp_path / "outputs.parquet") == totals["outputs"]
    with pytest.raises(blkdat.DamagedError):
        blkdat.open(altered).table("outputs").write(tmp_path / "outputs.parquet")
    assert pq.read_table(tmp_path / "outputs.parquet").equals(chain.table("outputs").to_arrow())
    assert [path.name for path in tmp_path.iterdir()] == ["outputs.parquet"]


def test_a_table_is_not_written_into_its_source(no_undo):
    chain = blkdat.open(no_undo)
    for table in [chain.table("outputs"), chain.balances(), chain.graph()]:
        with pytest.raises(blkdat.UsageError, match="inside the source"):
            table.write(no_undo / "rows.csv")
    assert not (no_undo / "rows.csv").exists()
