"""The batch source, in a real local Spark."""

import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F
from support import NODES, ROOT, TABLES, assert_as_node_says, assert_same_rows

import blkdat
from blkdat.spark._request import Request

PUSHDOWN = "spark.sql.python.filterPushdown.enabled"


def load(spark, source, table, schema=None, **options):
    reader = spark.read.format("blkdat").options(table=table, **options)
    source = [str(each) for each in source] if isinstance(source, list) else str(source)
    return reader.load(source, schema=schema)


def total(frame, column):
    return frame.agg(F.sum(column)).first()[0]


def plans(frame, capsys):
    frame.explain("extended")
    frame.explain("formatted")
    return capsys.readouterr().out


@pytest.mark.parametrize("name", NODES)
def test_tables_are_the_nodes(spark, shared_data, name):
    node = shared_data(f"nodes/{name}")
    for table in TABLES:
        assert_as_node_says(load(spark, node, table).toArrow(), node, table)


@pytest.mark.parametrize(("table", "size"), [("blocks", "16K"), ("inputs", "24K")])
def test_small_splits_give_every_block_once(spark, shared_data, table, size):
    node = shared_data("nodes/regtest-edge")
    frame = load(spark, node, table, split_size=size)
    assert frame.rdd.getNumPartitions() == blkdat.open(node, split_size=size).count().splits > 5
    assert_as_node_says(frame.toArrow(), node, table)


def test_a_split_can_be_one_block(spark, chain, testdata):
    frame = load(spark, testdata, "transactions", splitSize=1, fromHeight=389)
    assert frame.rdd.getNumPartitions() == 12
    assert_same_rows(frame.toArrow(), chain.between(389, 400).table("transactions").to_arrow())


def test_small_files_are_packed_and_paths_may_be_several(spark, testdata, totals):
    frame = load(spark, sorted((testdata / "blocks").glob("blk*")), "transactions")
    assert (frame.rdd.getNumPartitions(), total(frame, "fee")) == (1, totals["fees"])


@pytest.mark.parametrize(
    ("table", "columns", "options"),
    [
        ("raw_blocks", None, {"all_blocks": True}),
        ("blocks", "key,aux_pow,transactions", {"hashes": "binary"}),
    ],
)
def test_every_type_crosses_unchanged(spark, testdata, table, columns, options):
    frame = blkdat.spark.read(spark, testdata, table, columns, **options)
    expected = blkdat.open(testdata, **options).table(table, columns).to_arrow()
    assert frame.toArrow().to_pylist() == expected.to_pylist()
    assert all(field.metadata["comment"] for field in frame.schema)


def test_hadoopcryptoledgers_options(spark, shared_data):
    prefix = "hadoopcryptoledger.bitcoinblockinputformat"
    options = {
        f"{prefix}.filter.magic": "F9BEB4D9,0B110907",
        f"{prefix}.maxblocksize": "8388608",
        "hadoopcryptoledeger.bitcoinblockinputformat.useDirectBuffer": "true",
        "io.file.buffer.size": "65536",
        "isSplitable": "true",
        "readAuxPOW": "false",
        "enrich": "true",
    }
    frame = load(spark, shared_data("hadoopcryptoledger/multinet.blk"), "blocks", **options)
    assert {row.network for row in frame.collect()} == {"bitcoin", "testnet3"}


def test_a_user_schema_chooses_columns_and_widths(spark, testdata, totals):
    frame = load(spark, testdata, "transactions", schema="Fee decimal(38, 0), input_count long")
    assert frame.agg(F.sum("fee"), F.sum("input_count")).first() == (
        totals["fees"],
        totals["inputs"],
    )


def test_sql_can_name_the_source(spark, testdata, totals):
    spark.sql(f"create temp view outs using blkdat options (path '{testdata}', table 'outputs')")
    assert spark.sql("select sum(value) from outs").first()[0] == totals["output_value"]


@pytest.mark.parametrize(
    ("schema", "options", "message"),
    [
        (None, {"colums": "txid"}, "the nearest is columns"),
        (None, {"columns": "txids"}, "the nearest is txid"),
        (None, {"storage.aws_secret_access_key": "hush"}, "is a credential"),
        (None, {"storage.proxy_url": "http://me:hush@127.0.0.1:1"}, "is a credential"),
        ("txid binary", {}, "the table has it as string"),
        ("output_value int", {}, "not in range"),
    ],
)
def test_wrong_requests_name_their_cause(spark, testdata, schema, options, message):
    with pytest.raises(Exception, match=message):
        load(spark, testdata, "transactions", schema, **options).collect()


@pytest.mark.parametrize("login", ["me:hush@", ":hush@", "hush@"])
def test_a_login_in_a_path_is_refused(login):
    with pytest.raises(blkdat.UsageError, match="has a login"):
        Request.parse({"path": f"http://{login}127.0.0.1:1/blocks"}, {})


def test_damage_fails_the_query_and_not_the_plan(spark, altered):
    frame = load(spark, altered, "outputs")
    assert frame.rdd.getNumPartitions() == 1
    with pytest.raises(Exception, match="height 300: the block is damaged"):
        frame.count()


class TestWithoutUndoFiles:
    def test_the_default_schema_leaves_spent_outputs_out(self, spark, no_undo, totals):
        frame = load(spark, no_undo, "transactions")
        assert not {"fee", "input_value"} & set(frame.columns)
        assert total(frame, "input_count") == totals["inputs"]

    def test_so_do_nested_columns(self, spark, no_undo, totals):
        frame = load(spark, no_undo, "transactions", columns="inputs")
        assert "value" not in frame.schema["inputs"].dataType.elementType.names
        assert total(frame, F.size("inputs")) == totals["inputs"]

    @pytest.mark.parametrize("request_", [{"columns": "txid,fee"}, {"schema": "fee long"}])
    def test_asking_for_them_says_what_to_do(self, spark, no_undo, request_):
        with pytest.raises(Exception, match=r"MissingUndoError.*rev\*\.dat.*blkdat export"):
            load(spark, no_undo, "transactions", **request_).collect()


class TestPushdown:
    @pytest.fixture(autouse=True)
    def _enabled(self, spark):
        spark.conf.set(PUSHDOWN, True)
        yield
        spark.conf.unset(PUSHDOWN)

    @pytest.mark.parametrize(
        ("condition", "heights"),
        [
            ("height between 10 and 12 and size > 0", [10, 11, 12]),
            ("height in (3, 399) and height != 3", [399]),
            ("height > 1000", []),
        ],
    )
    def test_splits_are_pruned(self, spark, testdata, condition, heights):
        frame = load(spark, testdata, "blocks", split_size=1, push_filters=True).where(condition)
        assert frame.rdd.getNumPartitions() <= len(heights) + 1
        assert [row.height for row in frame.collect()] == heights

    def test_so_they_are_by_time(self, spark, chain, testdata):
        time = next(chain.between(200, 200).blocks()).time
        frame = load(spark, testdata, "blocks", split_size=1, push_filters=True)
        frame = frame.where(F.col("time") == time)
        assert frame.rdd.getNumPartitions() == 1
        assert frame.first().height == 200

    def test_the_sessions_setting_alone_never_shortens_a_reused_frame(self, spark, testdata):
        frame = load(spark, testdata, "blocks", split_size="100K")
        assert (frame.where("height < 10").count(), frame.count()) == (10, 401)


class TestRemote:
    def test_hdfs(self, spark, server, shared_data):
        node = shared_data("nodes/testnet3")
        for table in TABLES:
            frame = load(spark, f"{server('HDFS_URL')}/nodes/testnet3", table, split_size="700K")
            assert_as_node_says(frame.toArrow(), node, table)

    def test_s3_with_no_credential_in_the_plan(
        self, spark, server, s3_options, shared_data, capsys
    ):
        node, url = shared_data("nodes/regtest-edge"), f"{server('S3_URL')}/nodes/regtest-edge"
        for table in TABLES:
            frame = blkdat.spark.read(spark, url, table, storage_options=s3_options)
            assert_as_node_says(frame.toArrow(), node, table)
        shown = plans(frame, capsys)
        assert "BatchScan" in shown
        assert server("S3_SECRET_KEY") not in shown
        assert server("S3_ACCESS_KEY") not in shown

    def test_registered_credentials_reach_streams_and_executors_unseen(self, spark, web, capsys):
        logins = set()
        web.on_read = lambda request: logins.add(request.headers["Authorization"])
        blkdat.spark.register(spark, storage_options={"http_authorization": "Bearer hush"})
        try:
            assert blkdat.spark.read(spark, web.url, "outputs").count() > 0
            assert "hush" not in plans(spark.readStream.format("blkdat").load(web.url), capsys)
        finally:
            blkdat.spark.register(spark)
        assert logins == {"Bearer hush"}

    def test_a_login_in_the_url_is_refused(self, spark, web):
        with pytest.raises(blkdat.UsageError, match="http_authorization"):
            blkdat.spark.read(spark, web.url.replace("//", "//me:hush@"))

    def test_executors_scan_and_the_driver_plans_from_the_result(self, spark, web, tmp_path):
        reads = set()
        web.on_read = lambda request: reads.add(request.headers["Range"])
        tracker = spark.sparkContext.statusTracker()
        jobs = len(tracker.getJobIdsForGroup())
        assert blkdat.spark.scan(spark, web.url, cache_dir=tmp_path) == 1
        assert len(tracker.getJobIdsForGroup()) == jobs + 1
        assert blkdat.spark.scan(spark, web.url, cache_dir=tmp_path) == 0

        reads.clear()
        frame = load(spark, web.url, "transactions", cache_dir=tmp_path, split_size="100K")
        assert frame.rdd.getNumPartitions() == 3
        # Only the sizes of files are looked up, each with a request for its first byte.
        assert reads == {"bytes=0-0"}


def test_executors_in_other_processes(shared_data, tmp_path):
    node = shared_data("nodes/regtest-edge")
    script = f"""
import blkdat, pathlib, pyarrow.parquet, support
spark = support.start_spark("local-cluster[2,1,1024]", pathlib.Path({str(tmp_path)!r}))
frame = blkdat.spark.read(spark, {str(node)!r}, "inputs", split_size="64K")
pyarrow.parquet.write_table(frame.toArrow(), "inputs.parquet")
spark.stop()
"""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python" / "tests")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert_as_node_says(pq.read_table(tmp_path / "inputs.parquet"), node, "inputs")
