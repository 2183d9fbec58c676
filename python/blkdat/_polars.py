"""A table as a Polars lazy frame."""

from collections.abc import Iterator

import polars as pl
from polars.io.plugins import register_io_source

from blkdat import _native
from blkdat._table import warn_of_unknown


def scan(table: _native.Table) -> pl.LazyFrame:
    def frames(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _size: int | None
    ) -> Iterator[pl.DataFrame]:
        # The limit counts rows before the predicate, so with one no block may be skipped.
        narrowed = _narrow(table, columns, predicate, skip_blocks=limit is None)
        for frame in _limited(_frames(narrowed), limit):
            kept = frame if predicate is None else frame.filter(predicate)
            yield kept if columns is None else kept.select(columns)

    schema = pl.Schema(table)
    return register_io_source(frames, schema=schema, explain_name=f"blkdat {table.name}")


def _narrow(
    table: _native.Table, columns: list[str] | None, predicate: pl.Expr | None, skip_blocks: bool
) -> _native.Table:
    if table.by_block is None:
        return table
    mask = None
    if predicate is not None and skip_blocks:
        blocks = pl.DataFrame(table.by_block.index())
        known = set(blocks.columns)
        usable = [each for each in _conjuncts(predicate) if set(each.meta.root_names()) <= known]
        if usable:
            mask = blocks.select(pl.all_horizontal(usable).fill_null(False)).to_series().to_list()
    if columns is not None and predicate is not None:
        columns = list(dict.fromkeys(columns + predicate.meta.root_names()))
    return table.by_block.narrow(columns or None, mask)


def _conjuncts(predicate: pl.Expr) -> list[pl.Expr]:
    """Conditions on columns that every row must meet to meet the predicate."""
    match predicate.meta.pop():
        case [right, left] if predicate.meta.eq(left & right):
            return _conjuncts(left) + _conjuncts(right)
        case _:
            return [predicate] if predicate.meta.root_names() else []


def _frames(table: _native.Table) -> Iterator[pl.DataFrame]:
    """Polars sees Ctrl-C only between frames, so it gets empty ones while it waits."""
    batches, empty = table.read(None), pl.DataFrame(schema=pl.Schema(table))
    while True:
        if not batches.is_ready():
            yield empty
        elif batch := next(batches, None):
            yield pl.DataFrame(batch)
        else:
            break
    warn_of_unknown(table.unknown_spent_outputs)


def _limited(frames: Iterator[pl.DataFrame], limit: int | None) -> Iterator[pl.DataFrame]:
    for frame in frames:
        if limit is not None:
            if frame.height >= limit:
                yield frame.head(limit)
                return
            limit -= frame.height
        yield frame
