"""Tables through pyarrow, Polars, pandas and DuckDB."""

import zlib
from datetime import timedelta

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from support import NODES, TABLES, assert_as_node_says, assert_same_rows, plain_copy

import blkdat
from blkdat import _native

ROUTES = {
    "to_arrow": lambda table: table.to_arrow(),
    "batches": lambda table: pa.Table.from_batches(table.batches(), table.schema),
    "to_polars": lambda table: table.to_polars().to_arrow(),
    "to_pandas": lambda table: pa.Table.from_pandas(table.to_pandas(), table.schema),
    "scan_polars": lambda table: table.scan_polars().collect().to_arrow(),
    "scan_duckdb": lambda table: table.scan_duckdb().to_arrow_table(),
    "pyarrow": pa.table,
    "polars": lambda table: pl.DataFrame(table).to_arrow(),
    "duckdb": lambda rows: duckdb.sql("from rows").to_arrow_table(),
}
OWN_ROUTES = list(ROUTES)[:5]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", NODES)
def test_tables_are_the_nodes(shared_data, name, route):
    node = shared_data(f"nodes/{name}")
    chain = blkdat.open(node)
    for table in TABLES:
        assert_as_node_says(ROUTES[route](chain.table(table)), node, table)


@pytest.mark.parametrize("route", ROUTES)
def test_a_table_is_read_again_each_time(chain, totals, route):
    table = chain.table("outputs", columns=["value", "height"])
    for _ in range(2):
        rows = ROUTES[route](table)
        assert rows.column_names == ["value", "height"]
        assert sum(rows["value"].to_pylist()) == totals["output_value"]


@pytest.mark.parametrize("route", ROUTES)
def test_damage_in_mid_stream_raises(altered, route):
    table = blkdat.open(altered, split_size="1K").table("outputs")
    error = blkdat.DamagedError if route in OWN_ROUTES else Exception
    with pytest.raises(error, match="height 300: the block is damaged"):
        ROUTES[route](table)


def test_rows_before_the_damage_are_given(altered):
    batches = blkdat.open(altered, split_size="1K").table("outputs").batches()
    assert next(batches)["height"][0].as_py() == 0


def test_a_file_truncated_after_opening_raises(chain, tmp_path):
    copy = blkdat.open(plain_copy(chain, tmp_path))
    (tmp_path / "blk00000.dat").write_bytes(b"")
    with pytest.raises(blkdat.SourceChangedError):
        copy.table("transactions").to_arrow()


def test_a_panic_in_a_stream_is_an_error_and_spares_the_interpreter(chain):
    """A split whose last block is in a file that it does not list stands in for a bug."""
    (split,) = chain.table("outputs")._native.by_block.splits()
    # It ends in that file's number, the lack of an undo record, and a checksum.
    broken = split[:-6] + b"\x7f\x00"
    broken += zlib.crc32(broken).to_bytes(4, "little")
    native = _native.read_split(chain._source.native(), broken, "outputs", ["value"], False)
    table = blkdat.Table(lambda: native, chain, progress=False)

    reader = pa.RecordBatchReader.from_stream(table)
    for _ in range(2):
        with pytest.raises(Exception, match=r"InternalError: a bug in blkdat: index out of bounds"):
            reader.read_all()
    with pytest.raises(blkdat.InternalError, match="index out of bounds"):
        table.to_arrow()


def test_names_are_checked_at_once(chain):
    with pytest.raises(blkdat.UsageError, match="the nearest is outputs"):
        chain.table("ouputs")
    with pytest.raises(blkdat.UsageError, match="the nearest is address"):
        chain.table("outputs", "value, adress")


def test_a_table_prints_its_columns(chain):
    lines = repr(chain.table("inputs", ["time", "witness"])).splitlines()
    assert lines[0].startswith("Table inputs of Chain(regtest")
    assert lines[1:] == ["  time     timestamp", "  witness  list<binary>"]


def test_pandas_keeps_amounts_as_integers(chain):
    values = chain.table("inputs", ["value"]).to_pandas()["value"]
    assert (str(values.dtype), values.isna().sum()) == ("Int64", len(chain))


def test_spent_outputs_are_derived_without_undo_files(chain, no_undo):
    table = blkdat.open(no_undo).table("inputs")
    assert table.unknown_spent_outputs is None
    assert_same_rows(table.to_arrow(), chain.table("inputs").to_arrow())
    assert table.unknown_spent_outputs == 0


@pytest.mark.parametrize("route", OWN_ROUTES)
def test_spent_outputs_outside_the_source_are_announced(chain, tmp_path, route):
    late = chain.between(300, 400)
    outside = late.table("inputs").to_polars().filter(pl.col("spent_height") < 300).height
    table = blkdat.open(plain_copy(late, tmp_path)).table("inputs")
    with pytest.warns(blkdat.UnknownSpentOutputsWarning, match=f"^{outside} inputs"):
        rows = ROUTES[route](table)
    assert rows["value"].null_count == outside + len(late)
    assert table.unknown_spent_outputs == (None if route == "scan_polars" else outside)


class TestPushdown:
    """Reading the txids of height 300 raises, so a query that succeeds has skipped them."""

    @pytest.fixture
    def outputs(self, altered):
        return blkdat.open(altered).table("outputs")

    @pytest.mark.parametrize(
        "predicate",
        [
            pl.col("height") < 300,
            pl.col("height").is_between(301, 350) & (pl.col("value") > 10**9),
            (pl.col("height") == 7) | (pl.col("height") > 390),
            (pl.col("output_index") == 0) & pl.col("height").is_in([5, 399]),
            pl.col("height") > 1000,
        ],
        ids=str,
    )
    def test_polars_skips_blocks(self, chain, outputs, predicate):
        expected = chain.table("outputs").to_polars().filter(predicate).select("txid")
        assert outputs.scan_polars().filter(predicate).select("txid").collect().equals(expected)

    def test_polars_skips_by_time(self, chain, outputs):
        rows = chain.table("outputs").to_polars()
        early = pl.col("time") < rows["time"][0] + timedelta(hours=3)
        assert outputs.scan_polars().filter(early).collect().equals(rows.filter(early))

    def test_polars_skips_columns(self, outputs, totals):
        frame = outputs.scan_polars()
        assert frame.select(pl.col("value").sum()).collect().item() == totals["output_value"]
        assert frame.select(pl.len()).collect().item() == totals["outputs"]

    @pytest.mark.parametrize(
        "query",
        [
            lambda rows: rows.filter((pl.col("height") < 5) | (pl.col("output_index") == 2)),
            lambda rows: rows.filter(~((pl.col("height") > 5) & (pl.col("output_index") == 0))),
            lambda rows: rows.filter(pl.col("height") > pl.col("height").mean()),
            lambda rows: rows.head(500).filter(pl.col("height") > 100),
            lambda rows: rows.filter(pl.col("height") > 100).head(7),
            lambda rows: rows.head(0),
        ],
    )
    def test_polars_keeps_the_meaning_of_other_queries(self, chain, query):
        table = chain.table("outputs")
        assert query(table.scan_polars()).collect().equals(query(table.to_polars()))

    def test_duckdb_skips_blocks_and_columns(self, chain, outputs, totals):
        connection = duckdb.connect()
        outputs.scan_duckdb(connection).create_view("outputs")
        late = "select count(distinct txid) from outputs where height between 301 and 400"
        assert connection.sql(late).fetchall() == [(chain.between(301, 400).count().transactions,)]
        total = connection.sql("select sum(value) from outputs").fetchall()
        assert total == [(totals["output_value"],)]
