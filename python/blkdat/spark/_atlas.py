"""The data source of a crawl's hits."""

import logging
from collections.abc import Iterator
from dataclasses import asdict

import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, InputPartition
from pyspark.sql.types import StructType

from blkdat._errors import UsageError
from blkdat.atlas import ScanSummary, _Crawl
from blkdat.spark._request import ConfiguredSource, public_path, sort_options
from blkdat.spark._splits import batches, spark_schema

_LOSSES = ["damaged_records", "oversized_records", "oversized_images", "failures"]


class AtlasDataSource(ConfiguredSource):
    """The `blkdat_atlas` format."""

    format_name = "blkdat_atlas"

    def schema(self) -> StructType:
        return spark_schema(self._crawl().table())

    def reader(self, schema: StructType) -> DataSourceReader:
        if schema.simpleString() != self.schema().simpleString():
            raise UsageError("hits have a schema of their own; select columns after load()")
        return _Reader(self._crawl(), schema)

    def _crawl(self) -> _Crawl:
        paths, options, storage = sort_options(self.options, self.storage_options)
        public_path(options.get("base", ""))
        # A task has one core.
        return _Crawl.of(paths, {"threads": 1, **options}, storage)


class _Reader(DataSourceReader):
    def __init__(self, crawl: _Crawl, schema: StructType) -> None:
        self.crawl = crawl
        self.schema = schema

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(file) for file in self.crawl.native().files()]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        table = self.crawl.table(partition.value)
        yield from batches(table, self.schema)
        # A source has no way to tell the driver, so this goes to the executor's log.
        counts = asdict(ScanSummary._from_json(table.summary)) if table.summary else {}
        if losses := {name: counts[name] for name in _LOSSES if counts.get(name)}:
            logging.getLogger("blkdat").warning("%s: left out: %s", partition.value, losses)
