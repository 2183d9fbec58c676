"""The streaming source, over a directory that grows."""

import time

import pyarrow.parquet as pq
import pytest
from support import mined_again, write_blocks


@pytest.fixture(scope="module")
def records(chain):
    return [block.record for block in chain.raw_blocks()]


class Pipeline:
    """From a directory of blocks to Parquet files, with a checkpoint."""

    def __init__(self, spark, directory):
        self.spark, self.directory = spark, directory
        self.source = directory / "blocks"

    def append(self, records):
        write_blocks(self.source, records)

    def writer(self, **options):
        reader = self.spark.readStream.format("blkdat").options(columns="height", **options)
        writer = reader.load(str(self.source)).writeStream.format("parquet")
        return writer.options(
            path=str(self.directory / "out"), checkpointLocation=str(self.directory / "checkpoint")
        )

    def catch_up(self, **options):
        query = self.writer(**options).trigger(availableNow=True).start()
        assert query.awaitTermination(120)
        return query

    def heights(self):
        return sorted(pq.read_table(self.directory / "out")["height"].to_pylist())


@pytest.fixture
def pipeline(spark, tmp_path):
    yield Pipeline(spark, tmp_path)
    for query in spark.streams.active:
        query.stop()


def test_a_stream_follows_growth_and_resumes_from_its_checkpoint(pipeline, records):
    pipeline.append(records[:100])
    query = pipeline.writer().start()
    query.processAllAvailable()
    assert pipeline.heights() == list(range(94))

    # A syncing node stores blocks out of order, and may be caught halfway through one.
    pipeline.append([*records[100:120], *records[121:150], *records[151:200], records[120][:100]])
    time.sleep(0.5)
    pipeline.append([records[120][100:]])
    query.processAllAvailable()
    assert pipeline.heights() == list(range(144))
    query.stop()

    pipeline.append([records[150], *records[200:]])
    query = pipeline.catch_up(max_blocks_per_trigger=100)
    assert pipeline.heights() == list(range(395))
    assert [each.numInputRows for each in query.recentProgress] == [100, 100, 51]


def test_only_a_reorganisation_past_the_confirmations_is_an_error(pipeline, records):
    pipeline.append(records[:50])
    pipeline.catch_up(confirmations=2, from_height=40)
    assert pipeline.heights() == list(range(40, 48))

    pipeline.append(mined_again(records[48:53]))
    pipeline.catch_up(confirmations=2, from_height=40)
    assert pipeline.heights() == list(range(40, 51))

    pipeline.append(mined_again(records[45:60]))
    with pytest.raises(Exception, match=r"ReorganizationError.*at height 50"):
        pipeline.catch_up(confirmations=2, from_height=40)


def test_a_source_pruned_past_the_checkpoint_is_an_error(pipeline, records):
    pipeline.append(records[:50])
    pipeline.catch_up(confirmations=0)
    (pipeline.source / "blk00000.dat").write_bytes(b"".join(records[100:]))
    with pytest.raises(Exception, match="reached height 49, which the source no longer has"):
        pipeline.catch_up()


def test_a_running_stream_outlives_the_pruning_of_its_start(pipeline, records):
    pipeline.append(records[:50])
    query = pipeline.writer(confirmations=0, from_height=10).start()
    query.processAllAvailable()
    pruned = write_blocks(pipeline.directory / "pruned", records[30:60])
    (pruned / "blk00000.dat").replace(pipeline.source / "blk00000.dat")
    query.processAllAvailable()
    assert pipeline.heights() == list(range(10, 60))


def test_a_stream_has_fees_from_undo_files(spark, testdata, totals, tmp_path):
    options = {"table": "transactions", "confirmations": 0}
    frame = spark.readStream.format("blkdat").options(**options).load(str(testdata))
    writer = frame.writeStream.format("memory").queryName("streamed")
    query = writer.trigger(availableNow=True).start(checkpointLocation=str(tmp_path))
    assert query.awaitTermination(120)
    assert spark.sql("select sum(fee) from streamed").first()[0] == totals["fees"]
