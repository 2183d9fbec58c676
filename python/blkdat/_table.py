"""Lazy tables, and the ways into other libraries."""

import importlib
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

# Each is optional, and loaded by the first method that uses it.
lazy import duckdb
lazy import pandas
lazy import polars
lazy import pyarrow

from blkdat import _native
from blkdat._errors import UnknownSpentOutputsWarning
from blkdat._progress import Progress, watching
from blkdat._source import Path


def _require(module: str, extra: str) -> None:
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        error.add_note(f"this method needs {module}: install it, or blkdat with the {extra} extra")
        raise


class Table:
    """Rows that are computed each time they are read, on all threads and in order.

    A table is an Arrow stream, so any library that knows the Arrow PyCapsule interface reads it:
    `pyarrow.table(table)`, or `duckdb.sql("select ... from my_table")`. Those raise an error in
    mid-stream as a type of their own; the methods here raise blkdat's.
    """

    def __init__(
        self, make: Callable[[], _native.Table], origin: object, progress: Progress
    ) -> None:
        self._make = make
        self._origin = origin
        self._progress = progress
        self._native = make()

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return [name for name, _ in self._native.columns]

    @property
    def schema(self) -> pyarrow.Schema:
        """The schema, for pyarrow."""
        _require("pyarrow", "pyarrow")
        return pyarrow.schema(self._native)

    @property
    def unknown_spent_outputs(self) -> int | None:
        """In the last whole read, the inputs whose spent output is not in the source.

        Their values, scripts and fees are null. It is None before such a read, which a lazy scan
        is not, and 0 if no column needs spent outputs.
        """
        return self._native.unknown_spent_outputs

    def batches(self) -> Iterator[pyarrow.RecordBatch]:
        """The rows as pyarrow batches. Memory holds only a few at a time."""
        _require("pyarrow", "pyarrow")
        return map(pyarrow.record_batch, self._read(progress=False))

    def to_arrow(self) -> pyarrow.Table:
        """All rows as a pyarrow table, without copying."""
        schema = self.schema
        return pyarrow.Table.from_batches(
            map(pyarrow.record_batch, self._read(self._progress)), schema
        )

    def to_polars(self) -> polars.DataFrame:
        """All rows as a Polars frame. This does not need pyarrow."""
        _require("polars", "polars")
        empty = polars.DataFrame(schema=polars.Schema(self._native))
        return polars.concat(
            [empty, *map(polars.DataFrame, self._read(self._progress))], rechunk=False
        )

    def to_pandas(self) -> pandas.DataFrame:
        """All rows as a pandas frame. Integers are nullable ones, so no amount becomes a float."""
        _require("pandas", "pandas")
        schema = self.schema
        exact = {
            pyarrow.int32(): pandas.Int32Dtype(),
            pyarrow.int64(): pandas.Int64Dtype(),
            pyarrow.bool_(): pandas.BooleanDtype(),
        }
        # Batch by batch, because one conversion of everything could not be interrupted.
        batches = map(pyarrow.record_batch, self._read(self._progress))
        frames = [batch.to_pandas(types_mapper=exact.get) for batch in batches]
        frames = frames or [schema.empty_table().to_pandas(types_mapper=exact.get)]
        return pandas.concat(frames, ignore_index=True)

    def scan_polars(self) -> polars.LazyFrame:
        """The table as a Polars lazy frame.

        For the tables of `Chain.table`, only the columns that a query uses are computed, and only
        the blocks that pass its conditions on `height` and `time` are read.
        """
        _require("polars", "polars")
        from blkdat._polars import scan

        return scan(self._native)

    def scan_duckdb(
        self, connection: duckdb.DuckDBPyConnection | None = None
    ) -> duckdb.DuckDBPyRelation:
        """The table as a DuckDB relation that pushes down what `scan_polars` does.

        DuckDB passes columns and conditions to a Polars lazy frame, and not to an Arrow stream, so
        this needs Polars and pyarrow too.
        """
        _require("duckdb", "duckdb")
        blkdat_table = self.scan_polars()  # noqa: F841 (DuckDB finds it by name)
        return (connection or duckdb.default_connection()).sql("from blkdat_table")

    def write(self, path: Path) -> int:
        """Writes a .parquet, .csv or .jsonl file, whole or not at all, and returns its rows."""
        with watching(self._progress) as watcher:
            rows = self._native.write(os.fsdecode(path), watcher)
        warn_of_unknown(self._native.unknown_spent_outputs)
        return rows

    def __arrow_c_schema__(self) -> object:
        return self._native.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._make, self._origin, False)

    def __repr__(self) -> str:
        width = max(map(len, self.columns))
        lines = [f"  {name:{width}}  {kind}" for name, kind in self._native.columns]
        return "\n".join([f"Table {self._native.name} of {self._origin!r}", *lines])

    def _read(self, progress: Progress) -> Iterator[_native.Batch]:
        with watching(progress) as watcher:
            yield from self._native.read(watcher)
        warn_of_unknown(self.unknown_spent_outputs)


def warn_of_unknown(count: int | None) -> None:
    if count:
        message = (
            f"{count:,} inputs spend outputs that are not in the source, so their values, scripts "
            "and fees are null; the node's rev*.dat files beside the blocks would give them"
        )
        warnings.warn(message, UnknownSpentOutputsWarning, stacklevel=_levels_to_caller())


def _levels_to_caller() -> int:
    """The `stacklevel` of the nearest frame outside this package."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return level
