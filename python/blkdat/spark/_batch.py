"""The readers of `spark.read`."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import datasource as ds
from pyspark.sql.types import StructType

from blkdat.spark import _splits
from blkdat.spark._request import Request

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ds.EqualTo: pc.equal,
    ds.GreaterThan: pc.greater,
    ds.GreaterThanOrEqual: pc.greater_equal,
    ds.LessThan: pc.less,
    ds.LessThanOrEqual: pc.less_equal,
    ds.In: lambda column, values: pc.is_in(column, pa.array(values)),
}


class BatchReader(ds.DataSourceReader):
    """Reads every split. Spark refuses a reader that has `pushFilters` while pushdown is off."""

    def __init__(self, request: Request, schema: StructType) -> None:
        self.request = request
        self.schema = schema

    def partitions(self) -> list[ds.InputPartition]:
        return _splits.plan(self.request, self.request.open(), self.schema)

    def read(self, partition: ds.InputPartition) -> Iterator[pa.RecordBatch]:
        return _splits.read(self.request, partition, self.schema)


class PruningReader(BatchReader):
    """Reads only the blocks whose height and time pass the query's filters.

    Spark 4.3 keeps the partitions of a loaded DataFrame's last filtered scan, and uses them for its
    other scans too. Nothing in Python can see that happen, so this reader must be asked for.
    """

    filters: tuple[ds.Filter, ...] = ()

    def pushFilters(self, filters: list[ds.Filter]) -> list[ds.Filter]:
        self.filters = tuple(filters)
        return filters

    def partitions(self) -> list[ds.InputPartition]:
        return _splits.plan(self.request, self.request.open(), self.schema, self._keep)

    def _keep(self, blocks: pa.RecordBatch) -> list[bool] | None:
        masks = [mask for each in self.filters if (mask := _mask(each, blocks)) is not None]
        return reduce(pc.and_, masks).fill_null(False).to_pylist() if masks else None


def _mask(test: Any, blocks: pa.RecordBatch) -> pa.BooleanArray | None:
    if compare := _COMPARISONS.get(type(test)):
        column = ".".join(test.attribute).lower()
        if column in blocks.schema.names:
            return compare(blocks[column], test.value)
    return None
