"""Finds Bitcoin addresses in web crawls, and maps their coins by country and language.

hits = blkdat.atlas.scan("crawl/*.warc.gz")
hits.write("hits.parquet")
blkdat.atlas.report("hits.parquet", blkdat.open("~/.bitcoin"), "atlas")
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, Self

from blkdat import _native
from blkdat._analyses import _day, _whole
from blkdat._chain import Chain
from blkdat._errors import UsageError
from blkdat._progress import Progress, watching
from blkdat._reports import _Report
from blkdat._source import Names, Path, Paths, Settings, anchored, names, paths, settings
from blkdat._table import Table

__all__ = ["HitTable", "ReportSummary", "ScanSummary", "report", "scan"]


@dataclass(frozen=True)
class ScanSummary(_Report):
    """What a scan read, found and left out. docs/atlas.md explains each count."""

    files: int
    resumed_files: int
    records: int
    pages: int
    page_bytes: int
    parsed_pages: int
    images: int
    qr_images: int
    hits: int
    damaged_records: int
    skipped_bytes: int
    truncated_payloads: int
    oversized_records: int
    oversized_images: int
    unreadable_images: int
    failures: list[str]


@dataclass(frozen=True)
class ReportSummary(_Report):
    """A report in a few figures, as its `report.json` has them. Amounts are satoshis."""

    network: str
    is_test_network: bool
    height: int
    block_hash: str
    block_time: int
    max_addresses: int
    country_sources: list[str] | None
    skipped_records: int
    hits: int
    repeated_hits: int
    list_pages: int
    list_addresses: int
    pages: int
    addresses: int
    countries: int
    world: dict[str, int]
    unknown_country: dict[str, int]
    spending: dict[str, int]


@dataclass(frozen=True)
class _Crawl:
    """What to scan and how, in a form that pickles and means the same in any process."""

    sources: list[str] = field(repr=False)
    options: Settings = field(repr=False)
    storage: Settings = field(repr=False)

    @classmethod
    def of(
        cls, source: Paths, options: Mapping[str, object], storage: Mapping[str, object] | None
    ) -> Self:
        given = [
            (name, anchored(value) if name.lower() in ("base", "geoip") else value)
            for name, value in settings(options)
        ]
        return cls([*map(anchored, paths(source))], given, settings(storage or {}))

    def native(self) -> _native.Crawl:
        return _native.Crawl(self.sources, self.options, self.storage)

    def table(self, file: str | None = None) -> _native.Table:
        return self.native().table(file)


class HitTable(Table):
    """The table that `scan` makes: one row for each address on each page."""

    def __init__(self, crawl: _Crawl, progress: Progress) -> None:
        super().__init__(crawl.table, crawl.native().sources, progress)
        self._crawl = crawl
        self._written: str | None = None

    @property
    def summary(self) -> ScanSummary | None:
        """The counts of the last whole read or write, damaged records among them; None before."""
        found = self._native.summary or self._written
        return None if found is None else ScanSummary._from_json(found)

    def write(self, path: Path) -> int:
        """Writes a .parquet, .csv or .jsonl file, whole or not at all, and returns its rows.

        After a failure or an interruption, the same call goes on with the files that are left.
        """
        with watching(self._progress) as watcher:
            self._written = self._crawl.native().write(os.fsdecode(path), watcher)
        self._native = self._make()  # It has the summary of an earlier read.
        return ScanSummary._from_json(self._written).hits

    def __reduce__(self) -> tuple[type[Self], tuple[_Crawl, bool]]:
        return type(self), (self._crawl, False)


def scan(
    source: Paths,
    mode: Literal["links", "text"] = "text",
    *,
    country_sources: Names | None = None,
    geoip: Path | None = None,
    base: Path | None = None,
    storage_options: Mapping[str, object] | None = None,
    progress: Progress = None,
    **options: object,
) -> HitTable:
    """The addresses in WARC and WET files, as a lazy table.

    Args:
        source: Files, directories, globs or URLs, or lists such as `warc.paths.gz`.
        mode: Only `bitcoin:` URIs, or addresses anywhere and in QR codes.
        country_sources: The signals to trust, in order: `domain`, `locale`, `language`, `ip`.
        geoip: A database of countries by IP address, in MaxMind's format.
        base: The directory or URL that the paths in a list are relative to.
        storage_options: As for `blkdat.open`.
        progress: As for `blkdat.open`.
        **options: `qr`, `lenient`, `threads`, `max_record_size`, `max_image_size`,
            `max_image_pixels`, and the others of `blkdat atlas scan`.
    """
    own = {"mode": mode, "country_sources": names(country_sources), "geoip": geoip, "base": base}
    return HitTable(_Crawl.of(source, own | options, storage_options), progress)


def report(
    hits: Paths,
    chain: Chain,
    out: Path,
    *,
    max_addresses: int = 20,
    country_sources: Names | None = None,
    at_height: int | None = None,
    at_date: date | str | None = None,
) -> ReportSummary:
    """Joins hits with a chain, and writes the tables and the map, `index.html`, into a directory.

    Args:
        hits: What a scan wrote, or WARC files to scan with its defaults.
        chain: Bitcoin's, or one of its test networks', from genesis on.
        out: The directory.
        max_addresses: Pages with more, such as explorers and rich lists, are left out.
        country_sources: The signals to trust, in order. By default, the scan's choice.
        at_height: After the block at this height. By default, at the tip.
        at_date: At the end of this day in UTC.
    """
    if at_height is not None and at_date is not None:
        raise UsageError("a report has one cut-off: give at_height or at_date")
    request = {
        "hits": paths(hits),
        "out": os.fsdecode(out),
        "max_addresses": _whole("max_addresses", max_addresses, 32),
        "country_sources": names(country_sources),
        "at_height": _whole("at_height", at_height, 32),
        "at_date": None if at_date is None else _day(at_date),
    }
    with watching(chain._progress) as watcher:
        return ReportSummary._from_json(_native.atlas_report(chain._native, request, watcher))
