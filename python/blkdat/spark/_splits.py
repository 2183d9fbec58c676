"""From a request to its schema and partitions on the driver, and to batches on executors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql.datasource import InputPartition
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.types import IntegralType, NumericType, StructField, StructType

from blkdat import _native
from blkdat._errors import UsageError
from blkdat.spark._request import Request

# Given the height and time of each block, says which ones to keep.
type BlockFilter = Callable[[pa.RecordBatch], list[bool] | None]


@dataclass
class SplitPartition(InputPartition):
    """One task's blocks."""

    split: bytes
    columns: list[str]
    spent_outputs: bool

    def __repr__(self) -> str:
        return f"SplitPartition({len(self.split)} bytes)"


def default_schema(request: Request) -> StructType:
    """Without undo records, what needs them is left out, unless a column was asked for."""
    table = request.open().table(request.table, request.columns)
    if by_block(table).lacks_undo():
        reduced = by_block(table).without_spent_outputs()
        if request.columns and len(reduced.columns) < len(table.columns):
            by_block(table).splits()  # Raises the error that says what to do.
        table = reduced
    return spark_schema(table)


def plan(
    request: Request, chain: _native.Chain, schema: StructType, keep: BlockFilter | None = None
) -> list[InputPartition]:
    """One partition for each split. This reads no block."""
    # Spark's column names ignore case.
    columns = [name.lower() for name in schema.names]
    if request.columns is not None and request.columns != columns:
        raise UsageError("the columns option and the schema name different columns; give one")
    table = chain.table(request.table, columns)
    reduced = by_block(table).without_spent_outputs()
    spent_outputs = len(reduced.columns) < len(columns) or _misfit(reduced, schema) is not None
    table = table if spent_outputs else reduced
    if misfit := _misfit(table, schema):
        raise UsageError(misfit)
    if keep:
        table = by_block(table).narrow(None, keep(pa.record_batch(by_block(table).index())))
    return [SplitPartition(split, columns, spent_outputs) for split in by_block(table).splits()]


def read(
    request: Request, partition: InputPartition, schema: StructType
) -> Iterator[pa.RecordBatch]:
    # Where a plan has no partition, Spark makes one up.
    if isinstance(partition, SplitPartition):
        table = _native.read_split(
            request.source.native(),
            partition.split,
            request.table,
            partition.columns,
            partition.spent_outputs,
        )
        yield from batches(table, schema)


def batches(table: _native.Table, schema: StructType) -> Iterator[pa.RecordBatch]:
    """Spark wants exactly its own Arrow schema, down to what may be null."""
    exact = to_arrow_schema(schema, timezone="UTC")
    for batch in table.read(None):
        yield pa.RecordBatch.from_arrays(pa.record_batch(batch).columns, schema=exact)


def by_block(table: _native.Table) -> _native.ByBlock:
    assert table.by_block is not None, "Chain.table gives only such tables"
    return table.by_block


def spark_schema(table: _native.Table | pa.Schema) -> StructType:
    def field(arrow: pa.Field) -> StructField:
        description = (arrow.metadata or {}).get(b"description")
        comment = {"comment": description.decode()} if description else None
        return StructField(arrow.name, from_arrow_type(arrow.type), arrow.nullable, comment)

    return StructType([field(each) for each in pa.schema(table)])


def _misfit(table: _native.Table, schema: StructType) -> str | None:
    """An integer may be read as any number; the cast fails where it would lose something."""
    for ours, theirs in zip(spark_schema(table), schema, strict=True):
        has, wanted = ours.dataType.simpleString(), theirs.dataType.simpleString()
        converts = isinstance(ours.dataType, IntegralType) and isinstance(
            theirs.dataType, NumericType
        )
        if has != wanted and not converts:
            return f"the schema has {theirs.name} as {wanted}, and the table has it as {has}"
    return None
