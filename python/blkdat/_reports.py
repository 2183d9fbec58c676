"""What jobs report, with the fields that the command prints as JSON."""

import json
from dataclasses import dataclass, field, fields
from typing import Any, Self, get_args, get_origin


@dataclass(frozen=True)
class _Report:
    @classmethod
    def _from_json(cls, text: str) -> Self:
        report: Self = _convert(json.loads(text), cls)
        return report


def _convert(value: Any, kind: Any) -> Any:
    """A value from JSON as the type of its field."""
    if isinstance(kind, type) and issubclass(kind, _Report):
        return kind(*(_convert(value[each.name], each.type) for each in fields(kind)))
    if get_origin(kind) is list:
        return [_convert(item, get_args(kind)[0]) for item in value]
    if get_origin(kind) is dict:
        return {key: _convert(item, get_args(kind)[1]) for key, item in value.items()}
    return tuple(value) if get_origin(kind) is tuple else value


@dataclass(frozen=True)
class Loss(_Report):
    """A place where blocks that the chain needs cannot be read."""

    file: str
    offset: int
    height: int | None
    cause: str


@dataclass(frozen=True)
class Coverage(_Report):
    """The blocks that a chain gives, and those of its source that it does not.

    Attributes:
        network: The network's name, or its magic if it is unknown.
        first_height: The lowest known height.
        tip_height: The highest known height.
        tip: The hash of the block at that height; if no height is known, of the last block.
        ranges: The heights that are given, as inclusive pairs.
        unknown_height_blocks: Blocks that are given although nothing tells their height.
        stale_blocks: Blocks that are stored but not in the best chain.
        unconnected_blocks: Those of them that lie past the last block that the node connected.
        duplicate_blocks: Later copies of a block.
        other_network_blocks: Blocks with a magic that was not chosen.
        skipped_bytes: Junk between and after records.
        breaks: Places in the best chain where a block's parent is absent, besides its start.
        lost: Where blocks are lost. Empty unless `lenient` is set or they are not selected.
    """

    network: str
    first_height: int | None
    tip_height: int | None
    tip: str | None
    ranges: list[tuple[int, int]]
    unknown_height_blocks: int
    stale_blocks: int
    unconnected_blocks: int
    duplicate_blocks: int
    other_network_blocks: int
    skipped_bytes: int
    breaks: int
    lost: list[Loss]


@dataclass(frozen=True)
class _Totals(_Report):
    blocks: int
    transactions: int
    inputs: int
    outputs: int
    bytes: int
    splits: int


@dataclass(frozen=True)
class Count(Coverage, _Totals):
    """The totals of a chain, then its coverage. `inputs` includes those of coinbases."""


@dataclass(frozen=True)
class Fault(Loss):
    """A check that failed, and where."""

    check: str


@dataclass(frozen=True)
class Tally(_Report):
    """How the blocks fared in one check. `unchecked` counts them by reason."""

    passed: int
    failed: int
    unchecked: dict[str, int]


@dataclass(frozen=True)
class _Findings(_Report):
    ok: bool
    blocks: int
    faults: list[Fault]
    checks: dict[str, Tally]


@dataclass(frozen=True)
class Verification(Coverage, _Findings):
    """Every fault and a tally of each check, then the coverage. It is true if there is no fault."""

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class Held(_Report):
    """The blocks that an export holds."""

    ranges: list[tuple[int, int]]
    blocks: int
    unknown_height_blocks: int


@dataclass(frozen=True)
class ExportedRange(Held):
    """Blocks that share one file in each table. `action` is write, replace, keep or remove."""

    name: str
    action: str


@dataclass(frozen=True)
class ExportedTable(_Report):
    """One table of an export. Each column is a `name` and a `type`."""

    name: str
    rows: int
    bytes: int
    columns: list[dict[str, str]] = field(repr=False)


@dataclass(frozen=True)
class _Outcome(_Report):
    tables: list[ExportedTable]
    exported: Held
    format: str
    dry_run: bool
    files_written: int
    files_replaced: int
    files_kept: int
    files_removed: int
    blocks_added: int
    blocks_undone: int
    unknown_spent_outputs: int
    given_up: list[tuple[int, int]]
    foreign_files: list[str]
    file_ranges: list[ExportedRange] = field(repr=False)


@dataclass(frozen=True)
class ExportSummary(Coverage, _Outcome):
    """What an export did, or in a dry run would do, then the coverage of its source."""


@dataclass(frozen=True)
class _GraphSize(_Report):
    vertices: int
    edges: int
    unknown_spent_outputs: int


@dataclass(frozen=True)
class GraphSummary(Coverage, _GraphSize):
    """The rows of a graph that was written, then the coverage of its source."""


@dataclass(frozen=True)
class PriceFile:
    """What one file gave: its prices, and its other rows besides a header and empty ones."""

    path: str
    rows: int
    skipped_rows: int
