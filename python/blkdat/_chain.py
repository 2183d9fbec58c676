"""Opening a source, and everything that can be done with it."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, Literal, Unpack

from blkdat import _native
from blkdat._analyses import ACCOUNT_TABLES, Addresses, Graph, Period, Query, accounts_request
from blkdat._errors import SourceChangedError, UsageError
from blkdat._native import Block, RawBlock, Transaction
from blkdat._progress import Progress, watching
from blkdat._reports import Count, Coverage, ExportSummary, Verification
from blkdat._source import Names, Path, Paths, Source, names
from blkdat._table import Table, warn_of_unknown


def open(
    source: Paths | None = None,
    *,
    storage_options: Mapping[str, object] | None = None,
    progress: Progress = None,
    **options: object,
) -> Chain:
    """Scans the headers of a source and selects its best chain. A source is only ever read.

    Args:
        source: A node's data directory, a directory of block files, a file, a glob or a URL, or a
            list of these. By default, the node's default data directory.
        storage_options: Settings of remote stores, such as `endpoint` and `region`. They go
            before the usual environment variables.
        progress: Whether long jobs show their progress; by default they do in a notebook and on
            a terminal. A callable is given the stage, the bytes done and the bytes in all.
        **options: Any of those below, or of hadoopcryptoledger's keys. None means the default.

    Options:
    """
    return _open(Source.of(source, options, storage_options), progress)


if open.__doc__:
    open.__doc__ = open.__doc__.rstrip() + "".join(
        f"\n        {name}: {text}." for name, text in _native.option_help()
    )


def verify(
    source: Paths | None = None,
    *,
    storage_options: Mapping[str, object] | None = None,
    progress: Progress = None,
    **options: object,
) -> Verification:
    """As `open(...).verify()`, but a lost block is listed with the other faults, not raised."""
    return _open(Source.of(source, options, storage_options), progress, survey=True).verify()


def _open(source: Source, progress: Progress, survey: bool = False) -> Chain:
    with watching(progress) as watcher:
        return Chain(source.native().open(survey, watcher), source, progress)


class Chain:
    """The blocks of a source as they were when it was opened. `blkdat.open` makes one.

    It can be read any number of times, from any thread. It pickles as its paths and options,
    `storage_options` included, and is opened again with the same blocks.
    """

    def __init__(
        self,
        native: _native.Chain,
        source: Source,
        progress: Progress,
        heights: tuple[int, int] | None = None,
    ) -> None:
        self._native = native
        self._source = source
        self._progress = progress
        self._heights = heights

    @cached_property
    def coverage(self) -> Coverage:
        """The heights that the chain gives, and what was left out of it."""
        return Coverage._from_json(self._native.coverage())

    @property
    def files(self) -> list[str]:
        """The paths or URLs of the block files."""
        return self._native.files()

    def between(self, from_height: int, to_height: int) -> Chain:
        """The blocks from one height to another, inclusive, without opening the source again.

        Raises:
            MissingHeightsError: If the chain lacks any of them.
        """
        if not 0 <= from_height <= to_height < 2**32:
            raise UsageError(f"{from_height} to {to_height} is not a range of heights")
        heights = from_height, to_height
        return Chain(self._native.between(*heights), self._source, self._progress, heights)

    def count(self) -> Count:
        """Parses every block, on all threads, and counts what it holds."""
        with watching(self._progress) as watcher:
            return Count._from_json(self._native.count(watcher))

    def verify(self) -> Verification:
        """Checks links, proof of work, merkle roots, witnesses, undo records and rewards.

        A fault is a finding, not an error.
        """
        with watching(self._progress) as watcher:
            return Verification._from_json(self._native.verify(watcher))

    def table(self, name: str, columns: Names | None = None) -> Table:
        """A lazy table: `blocks`, `transactions`, `inputs`, `outputs`, `raw_blocks` or `flows`.

        Args:
            name: The table. `balances`, `utxos` and `buckets` are those at the tip.
            columns: The only ones to compute, in order. By default, the table's usual ones.
        """
        if name in ACCOUNT_TABLES:
            return self._accounts(name, columns, {})
        return self._table(_native.Chain.table, name, names(columns))

    def balances(self, columns: Names | None = None, **query: Unpack[Query]) -> Table:
        """One row for each spendable script that was ever paid. `Query` has the keywords.

        Raises:
            MissingHeightsError: Unless the chain has every block from genesis to the cut-off.
        """
        return self._accounts("balances", columns, query)

    def utxos(self, columns: Names | None = None, **query: Unpack[Query]) -> Table:
        """One row for each unspent output. As `balances`, with its value for the balance."""
        return self._accounts("utxos", columns, query)

    def buckets(self, columns: Names | None = None, **query: Unpack[Query]) -> Table:
        """The numbers of funded scripts in ranges of balance. As `balances`, without `top`."""
        return self._accounts("buckets", columns, query)

    def flows(self, columns: Names | None = None) -> Table:
        """What each transaction paid to and spent from each script, in any range of blocks."""
        return self.table("flows", columns)

    def series(self, by: Period = "day", columns: Names | None = None) -> Table:
        """Blocks, transactions, coins, fees and output types by UTC minute, hour or day."""
        return self._table(_native.series, by, names(columns))

    def graph(
        self,
        *,
        per_transaction: bool = False,
        addresses: Addresses | None = None,
        max_pairs: int | None = None,
    ) -> Graph:
        """Who paid whom.

        Args:
            per_transaction: Gives each transaction edges of its own.
            addresses: Keeps only the edges from or to these, or those in a `Path`'s file.
            max_pairs: A transaction with more pairs of a sender and a receiver becomes a vertex.
        """
        return Graph(self, per_transaction, addresses, max_pairs)

    def export(
        self,
        out: Path,
        *,
        tables: Names | None = None,
        columns: Names | None = None,
        format: Literal["parquet", "csv", "jsonl"] = "parquet",
        dry_run: bool = False,
    ) -> ExportSummary:
        """Writes tables to `out/<table>/`, or brings an earlier export there up to date.

        Args:
            out: The directory.
            tables: By default `blocks`, `transactions`, `inputs` and `outputs`.
            columns: Keeps, in each table, those of these that it has.
            format: The format of the files.
            dry_run: Plans the export and writes nothing.
        """
        request = {
            "out": os.fsdecode(out),
            "tables": names(tables),
            "columns": names(columns),
            "format": format,
            "dry_run": dry_run,
        }
        with watching(self._progress) as watcher:
            summary = ExportSummary._from_json(self._native.export(request, watcher))
        warn_of_unknown(summary.unknown_spent_outputs)
        return summary

    def blocks(self) -> Iterator[Block]:
        """The blocks, in order."""
        return self._native.blocks()

    def raw_blocks(self) -> Iterator[RawBlock]:
        """The blocks, in order and never decoded."""
        return self._native.raw_blocks()

    def transactions(self) -> Iterator[Transaction]:
        """The transactions of one block after the other."""
        return self._native.transactions()

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return f"Chain({self._native.summary()})"

    def __reduce__(self) -> tuple[Any, ...]:
        last = self.coverage.tip_height
        return _reopen, (self._source, self._heights, last, self.coverage.tip, len(self))

    def _accounts(self, name: str, columns: Names | None, query: Query) -> Table:
        return self._table(_native.accounts, name, names(columns), accounts_request(query))

    def _table(self, make: Callable[..., _native.Table], *arguments: object) -> Table:
        return Table(partial(_make_table, self, make, *arguments), self, self._progress)


# Functions of the module, and not closures, so that tables pickle.
def _make_table(
    chain: Chain, make: Callable[..., _native.Table], *arguments: object
) -> _native.Table:
    return make(chain._native, *arguments)


def _reopen(
    source: Source, heights: tuple[int, int] | None, last: int | None, tip: str | None, blocks: int
) -> Chain:
    chain = _open(source, progress=False)
    if heights:
        chain = chain.between(*heights)
    elif last is not None and len(chain) > blocks:
        chain = Chain(chain._native.up_to(last), source, progress=False)
    if (chain.coverage.tip, len(chain)) != (tip, blocks):
        raise SourceChangedError(
            f"the source had {blocks} blocks up to {tip} when the chain was pickled, "
            f"and now gives {chain!r}"
        )
    return chain
