"""Balances as Spark's own group-by. The accounting rules are applied in Rust, to each split."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, Literal, cast

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, StructType

from blkdat import _native
from blkdat._analyses import Query, accounts_request
from blkdat._source import Paths, Source, settings
from blkdat.spark import _splits
from blkdat.spark._source import StorageOptions, parse, scan_source

type _Part = Literal["sums", "credits", "spends"]
_SCRIPT = ["script_pubkey", "script_type", "address"]


def balances(
    spark: SparkSession,
    source: Paths,
    *,
    storage_options: StorageOptions | None = None,
    **options: Any,
) -> DataFrame:
    """The rows of `Chain.balances`, in no order unless `top` is given.

    Without undo files, inputs are joined to outputs in Spark, which shuffles them all.

    Args:
        spark: The session.
        source: As for `blkdat.open`. Every executor must see it under the same path.
        storage_options: Settings of remote stores; by default, those given to `register`.
        **options: Those of `blkdat.open` and of `blkdat.Query`, with one cut-off at most.

    Raises:
        MissingHeightsError: Unless the source has every block from genesis to the cut-off.
    """
    query = cast(
        Query, {name: options.pop(name) for name in Query.__annotations__ & options.keys()}
    )
    asked = accounts_request(query)
    request = parse(spark, source, dict(settings(options)), storage_options)
    scan_source(spark, request.source)
    plan = _native.BalancePlan(request.open(), asked)
    parts = plan.parts(_find_repeats(spark, request.source, plan.early_splits))
    splits = plan.splits

    def read(part: _Part) -> DataFrame:
        return _read(spark, request.source, splits, parts, part, _schema(plan, part))

    if plan.has_undo:
        sums = read("sums")
    else:
        amount = _schema(plan, "sums")["received"].dataType
        has_every_credit = asked["addresses"] is None
        sums = _join(read("credits"), read("spends"), amount, has_every_credit)
    return _choose(_add_up(sums), query)


def _find_repeats(spark: SparkSession, source: Source, splits: list[bytes]) -> str:
    """The rules need the coinbases that the early blocks repeat. One task reads those."""
    task = spark.sparkContext.parallelize([splits], 1)
    return task.map(lambda splits: _native.find_repeats(source.native(), splits)).collect()[0]


def _schema(plan: _native.BalancePlan, part: _Part) -> StructType:
    return _splits.spark_schema(pa.record_batch(plan.empty(part)).schema)


def _read(
    spark: SparkSession,
    source: Source,
    splits: list[bytes],
    parts: bytes,
    part: _Part,
    schema: StructType,
) -> DataFrame:
    def read(given: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for split in (split for batch in given for split in batch["split"].to_pylist()):
            table = _native.read_part(source.native(), split, parts, part)
            yield from _splits.batches(table, schema)

    tasks = spark.sparkContext.parallelize([(split,) for split in splits], len(splits))
    return spark.createDataFrame(tasks, "split binary").mapInArrow(read, schema)


def _join(
    credits: DataFrame, spends: DataFrame, amount: DataType, has_every_credit: bool
) -> DataFrame:
    """Partial sums, one for each output."""
    spent = spends.groupBy("outpoint").agg(
        F.count("*").alias("spends"), F.max("height").alias("spent_at")
    )
    joined = credits.join(spent, "outpoint", "full" if has_every_credit else "left")
    no_such_output = F.format_string(
        "the block at height %d spends an output that the chain does not have, so the node "
        "rejected it; choose a lower height, or put the node's rev*.dat files beside its blk*.dat",
        "spent_at",
    )
    value, times = F.col("value").cast(amount), F.coalesce("spends", F.lit(0))
    return joined.where(
        F.when(F.isnull("value"), F.raise_error(no_such_output)).otherwise(True)
    ).select(
        *_SCRIPT,
        value.alias("received"),
        (value * times).cast(amount).alias("sent"),
        (1 - times).alias("utxo_count"),
        F.col("height").alias("first_height"),
        F.greatest("height", "spent_at").alias("last_height"),
    )


def _add_up(sums: DataFrame) -> DataFrame:
    return sums.groupBy(*_SCRIPT).agg(
        _exact_sum("received").alias("received"),
        _exact_sum("sent").alias("sent"),
        (_exact_sum("received") - _exact_sum("sent")).alias("balance"),
        F.sum("utxo_count").alias("utxo_count"),
        F.min("first_height").alias("first_height"),
        F.max("last_height").alias("last_height"),
    )


def _exact_sum(column: str) -> Column:
    """A plain sum wraps where Spark's ANSI mode is off."""
    too_large = f"{column} does not fit 64 bits; if this is Dogecoin, set the network option"
    return F.coalesce(F.try_sum(column), F.raise_error(too_large))


def _choose(rows: DataFrame, query: Query) -> DataFrame:
    balance = F.col("balance")
    if query.get("funded"):
        rows = rows.where(balance > 0)
    if (least := query.get("min_balance")) is not None:
        rows = rows.where(balance >= Decimal(int(least)))
    if (most := query.get("max_balance")) is not None:
        rows = rows.where(balance <= Decimal(int(most)))
    if (top := query.get("top")) is not None:
        rows = rows.orderBy(balance.desc(), "script_pubkey").limit(int(top))
    return rows
