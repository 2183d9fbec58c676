"""The data source, and the functions that put it to use."""

import json
import uuid
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.datasource import DataSourceReader, DataSourceStreamReader
from pyspark.sql.types import StructType

from blkdat._source import Names, Paths, Source, names, paths, settings
from blkdat.spark._atlas import AtlasDataSource
from blkdat.spark._batch import BatchReader, PruningReader
from blkdat.spark._request import ConfiguredSource, Request
from blkdat.spark._splits import default_schema
from blkdat.spark._stream import StreamReader

StorageOptions = Mapping[str, object]

# What each session's `blkdat` format was registered with.
_registered: WeakKeyDictionary[SparkSession, StorageOptions] = WeakKeyDictionary()


class BlkdatDataSource(ConfiguredSource):
    """The `blkdat` format."""

    format_name = "blkdat"

    def schema(self) -> StructType:
        return default_schema(self._request())

    def reader(self, schema: StructType) -> DataSourceReader:
        request = self._request()
        return (PruningReader if request.push_filters else BatchReader)(request, schema)

    def streamReader(self, schema: StructType) -> DataSourceStreamReader:
        return StreamReader(self._request(), schema)

    def _request(self) -> Request:
        return Request.parse(self.options, self.storage_options)


def register(spark: SparkSession, storage_options: StorageOptions | None = None) -> None:
    """Makes the formats `blkdat` and `blkdat_atlas` known to a session.

    Args:
        spark: The session.
        storage_options: Settings of remote stores, for the driver and the executors. This and the
            environment are the places for credentials: they appear in no plan.
    """
    storage = dict(storage_options or {})
    if _registered.get(spark) != storage:
        for source in BlkdatDataSource, AtlasDataSource:
            _register(spark, source, source.format_name, storage)
        _registered[spark] = storage


def _register(
    spark: SparkSession, source: type[ConfiguredSource], name: str, storage: StorageOptions
) -> None:
    Source.of([], {}, storage)  # A misspelt setting fails here, not in a worker.
    attributes = {"format_name": name, "storage_options": dict(settings(storage))}
    spark.dataSource.register(type("ConfiguredSource", (source,), attributes))


def read(
    spark: SparkSession,
    source: Paths,
    table: str = "blocks",
    columns: Names | None = None,
    *,
    storage_options: StorageOptions | None = None,
    **options: object,
) -> DataFrame:
    """A table as a DataFrame, after a `scan`. It needs no `register`.

    Args:
        spark: The session.
        source: As for `blkdat.open`. Every executor must see it under the same path.
        table: `blocks`, `transactions`, `inputs`, `outputs`, `raw_blocks` or `flows`.
        columns: The only ones to compute. Spark does not tell a Python source what a query uses.
        storage_options: Settings of remote stores; by default, those given to `register`.
        **options: Those of `blkdat.open`, and `push_filters`.
    """
    given = dict(settings({"table": table, "columns": names(columns), **options}))
    request = parse(spark, source, given, storage_options)
    scan_source(spark, request.source)
    if storage_options is None:
        name = BlkdatDataSource.format_name
        register(spark, _registered.get(spark))
    else:
        name = f"blkdat_{uuid.uuid4().hex[:8]}"
        _register(spark, BlkdatDataSource, name, storage_options)
    return spark.read.format(name).options(**given).load(request.source.paths)


def scan(
    spark: SparkSession,
    source: Paths,
    *,
    storage_options: StorageOptions | None = None,
    **options: object,
) -> int:
    """Runs the header pass on the executors, and saves its result in the driver's `cache_dir`.

    Later reads with the same options then plan from there. Files whose result is saved already are
    skipped; the number of the others is returned.
    """
    return scan_source(spark, parse(spark, source, dict(settings(options)), storage_options).source)


def parse(
    spark: SparkSession, source: Paths, options: dict[str, str], storage: StorageOptions | None
) -> Request:
    storage = _registered.get(spark, {}) if storage is None else storage
    return Request.parse({**options, "paths": json.dumps(paths(source))}, storage)


def scan_source(spark: SparkSession, source: Source) -> int:
    native = source.native()
    tasks = native.pending_scans()
    if tasks:
        context = spark.sparkContext
        spread = context.parallelize(tasks, min(len(tasks), 4 * context.defaultParallelism))
        results = spread.mapPartitions(lambda part: map(source.native().run_scan, part)).collect()
        for task, result in zip(tasks, results, strict=True):
            native.save_scan(task, result)
    return len(tasks)
