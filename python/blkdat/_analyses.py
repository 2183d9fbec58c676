"""The arguments of the analyses, the graph, and prices."""

import json
import operator
import os
import pathlib
from collections.abc import Iterable
from datetime import date, datetime
from functools import partial
from typing import Literal, SupportsIndex, TypedDict

from blkdat import _native
from blkdat._errors import UsageError
from blkdat._progress import Progress, watching
from blkdat._reports import GraphSummary, PriceFile
from blkdat._source import Names, Path, Paths, anchored, names, paths, settings, unknown_option
from blkdat._table import Table, warn_of_unknown
lazy from blkdat._chain import Chain

type Period = Literal["minute", "hour", "day"]
type Addresses = Names | os.PathLike[str]
ACCOUNT_TABLES = ("balances", "utxos", "buckets")


class Query(TypedDict, total=False):
    """The keywords of `balances`, `utxos` and `buckets`. Amounts are satoshis.

    With several cut-offs, rows start with `cutoff_height` and `cutoff_date`.

    Attributes:
        at_height: After the block at this height, or each of these. By default, at the tip.
        at_date: At the end of this day in UTC, or each of these, such as "2021-12-31".
        month_ends: At the end of each month that the chain has completed.
        funded: Keeps only balances above zero.
        top: Keeps only so many of the largest, at each cut-off and largest first.
        min_balance: Keeps only balances of at least this.
        max_balance: Keeps only balances of at most this.
        addresses: Keeps only these, or those in the text or CSV file at a `Path`.
        merge_pubkeys: Counts coins paid to a bare public key for its legacy address.
    """

    at_height: int | Iterable[int] | None
    at_date: date | str | Iterable[date | str] | None
    month_ends: bool
    funded: bool
    top: int | None
    min_balance: int | None
    max_balance: int | None
    addresses: Addresses | None
    merge_pubkeys: bool


def accounts_request(query: Query) -> dict[str, object]:
    for name in query:
        if name not in Query.__annotations__:
            raise unknown_option(name, Query.__annotations__)
    return {
        "at_height": [_whole("at_height", each, 32) for each in _each(query, "at_height")],
        "at_date": [_day(each) for each in _each(query, "at_date")],
        "addresses": _addresses(query.get("addresses")),
        **{name: query.get(name, False) for name in ["month_ends", "funded", "merge_pubkeys"]},
        "top": _whole("top", query.get("top"), 64),
        "min_balance": _whole("min_balance", query.get("min_balance"), 127),
        "max_balance": _whole("max_balance", query.get("max_balance"), 127),
    }


def _each(query: Query, name: str) -> list[object]:
    given = query.get(name)
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [] if given is None else [given]
    if not (several := list(given)):
        raise UsageError(f"{name} is empty; None means the tip")
    return several


def _whole(name: str, value: object, bits: int) -> int | None:
    if value is None:
        return None
    if not isinstance(value, SupportsIndex) or not 0 <= operator.index(value) < 2**bits:
        raise UsageError(f"invalid {name} {value!r}: it is an int from 0 up, below 2**{bits}")
    return operator.index(value)


def _day(value: object) -> str:
    if isinstance(value, datetime):
        raise UsageError(f"invalid at_date {value!r}: a cut-off is the end of a day; give a date")
    return str(value)


def _addresses(given: Addresses | None) -> str | list[str] | None:
    """The native module takes text for a path."""
    return _absolute(given) if isinstance(given, os.PathLike) else names(given)


def _absolute(path: Path) -> str:
    """Lazy tables must outlast a change of the working directory."""
    return str(pathlib.Path(path).expanduser().absolute())


class Graph:
    """Who paid whom. `Chain.graph` makes one.

    Attributes:
        vertices: A lazy table with a row for each address, other script or large transaction.
        edges: A lazy table with `src`, `dst` and `value`.
    """

    def __init__(
        self,
        chain: Chain,
        per_transaction: bool,
        addresses: Addresses | None,
        max_pairs: int | None,
    ) -> None:
        self._chain = chain
        self._request = {
            "per_transaction": per_transaction,
            "addresses": _addresses(addresses),
            "max_pairs": _whole("max_pairs", max_pairs, 32),
        }
        self.vertices = chain._table(_native.vertices, self._request)
        self.edges = chain._table(_native.edges, self._request)

    def write(
        self,
        out: Path,
        *,
        tool: Literal["graphframes", "neo4j", "gephi"] = "graphframes",
        format: Literal["parquet", "csv", "jsonl"] | None = None,
    ) -> GraphSummary:
        """Writes both tables into a directory, with the column names that a tool expects.

        By default the files are Parquet for GraphFrames, and CSV for the others.
        """
        with watching(self._chain._progress) as watcher:
            arguments = self._request, os.fsdecode(out), tool, format, watcher
            summary = GraphSummary._from_json(_native.write_graph(self._chain._native, *arguments))
        warn_of_unknown(summary.unknown_spent_outputs)
        return summary

    def __repr__(self) -> str:
        return f"Graph of {self._chain!r}"


class PriceTable(Table):
    """The table that `blkdat.prices` makes."""

    @property
    def files(self) -> list[PriceFile] | None:
        """How many rows of each file the last read took and skipped; None before a read."""
        found = self._native.files
        return None if found is None else [PriceFile(**each) for each in json.loads(found)]


def prices(
    files: Paths,
    by: Period = "day",
    *,
    currency: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    progress: Progress = None,
    **options: object,
) -> PriceTable:
    """Volume-weighted prices by UTC minute, hour or day, as a lazy table.

    Args:
        files: Local CSV files of trades (time, price, volume) or of daily closes.
        by: The length of a period.
        currency: That of files with no column for it. By default, from the file's name.
        decimal: The decimal mark, where numbers such as 1.234 leave it open.
        date_order: The order of day and month, where dates such as 01/02/2024 leave it open.
        progress: As for `open`.
        **options: `threads`, `memory_limit`, `temp_dir`, and `lenient` to skip unreadable rows.
    """
    named = [*map(anchored, paths(files))]
    if not named:
        raise UsageError("no price file is named")
    make = partial(_native.prices, named, by, currency, decimal, date_order, settings(options))
    return PriceTable(make, named, progress)
