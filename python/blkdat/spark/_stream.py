"""The reader of `spark.readStream`."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSourceStreamReader, InputPartition
from pyspark.sql.streaming.datasource import (
    ReadAllAvailable,
    ReadLimit,
    ReadMaxRows,
    SupportsTriggerAvailableNow,
)
from pyspark.sql.types import StructType

from blkdat import _native
from blkdat._errors import (
    DamagedError,
    DataError,
    MissingHeightsError,
    ReorganizationError,
    UsageError,
)
from blkdat._reports import Coverage
from blkdat.spark import _splits
from blkdat.spark._request import Request

# The last block that was given: its height, and its hash unless nothing was given yet.
type Offset = dict[str, Any]
_OFFSET_VERSION = 1

# Spark asks again at once when there is nothing new. Looking takes at most a fifth of the time.
_IDLE_RATIO = 4
_LEAST_IDLE_SECONDS = 0.2

_RETRIES = 5


class StreamReader(DataSourceStreamReader, SupportsTriggerAvailableNow):
    """Gives each block once and in order, when `confirmations` blocks lie on top of it."""

    def __init__(self, request: Request, schema: StructType) -> None:
        options = json.loads(request.source.native().parsed_options())
        for name in ("to_height", "all_blocks", "lenient"):
            if options[name] is not None and options[name] is not False:
                raise UsageError(f"a stream follows one unbroken chain, and does not take {name}")
        if len(options["magic"]) > 1:
            raise UsageError("a stream follows one network, and takes only one magic")
        self.request = request
        self.schema = schema
        self.from_height: int | None = options["from_height"]
        self.chain: _native.Chain | None = None
        self.is_frozen = False
        self.pause = 0.0

    def initialOffset(self) -> Offset:
        if self.from_height is not None:
            return _offset(self.from_height - 1, None)
        ranges = _coverage(self._look()).ranges
        if not ranges:
            raise DataError("a stream needs heights, and no block of the source has a known one")
        # A pruned node has holes in its first heights, which nothing will fill.
        first, _ = ranges[0] if ranges[0][0] == 0 else max(ranges, key=lambda r: r[1] - r[0])
        return _offset(first - 1, None)

    def getDefaultReadLimit(self) -> ReadLimit:
        most = self.request.max_blocks_per_trigger
        return ReadMaxRows(most) if most else ReadAllAvailable()

    def prepareForTriggerAvailableNow(self) -> None:
        self._look()
        self.is_frozen = True

    def latestOffset(self, start: Offset, limit: ReadLimit) -> Offset:
        time.sleep(self.pause)
        began = time.monotonic()
        chain = self.chain if self.is_frozen and self.chain is not None else self._look(start)
        last = _reach(chain, start) - self.request.confirmations
        if isinstance(limit, ReadMaxRows):
            last = min(last, start["height"] + limit.max_rows)
        if last <= start["height"]:
            self.pause = max(_LEAST_IDLE_SECONDS, _IDLE_RATIO * (time.monotonic() - began))
            return start
        self.pause = 0.0
        return _offset(last, chain.block_hash(last))

    def partitions(self, start: Offset, end: Offset) -> list[InputPartition]:
        # After a restart, Spark plans its last batch again before it asks for an offset.
        chain = self._look(start) if self.chain is None else self.chain
        _confirm(chain, end)
        if end["height"] <= start["height"]:
            return []
        blocks = chain.between(start["height"] + 1, end["height"])
        return _splits.plan(self.request, blocks, self.schema)

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        return _splits.read(self.request, partition, self.schema)

    def _look(self, start: Offset | None = None) -> _native.Chain:
        request = self.request
        # A node may prune `from_height` once the stream has passed it.
        if self.from_height is not None and start and start.get("block_hash"):
            options = [*request.source.options, ("from_height", str(start["height"]))]
            request = replace(request, source=replace(request.source, options=options))
        # A syncing node can be halfway through a block that stored ones build on.
        for _ in range(_RETRIES):
            with suppress(DamagedError):
                self.chain = request.open()
                return self.chain
            time.sleep(1)
        self.chain = request.open()
        return self.chain


def _offset(height: int, block_hash: str | None) -> Offset:
    return {"version": _OFFSET_VERSION, "height": height, "block_hash": block_hash}


def _coverage(chain: _native.Chain) -> Coverage:
    return Coverage._from_json(chain.coverage())


def _reach(chain: _native.Chain, start: Offset) -> int:
    """The height up to which the chain is unbroken from an offset. A hole may yet be filled."""
    _confirm(chain, start)
    height: int = start["height"] + (start["block_hash"] is None)
    ranges = _coverage(chain).ranges
    for first, last in ranges:
        if first <= height <= last:
            return last
    raise MissingHeightsError(f"the stream starts at height {height}; the source has {ranges}")


def _confirm(chain: _native.Chain, offset: Offset) -> None:
    """Fails unless the block of an offset is still in the best chain."""
    if offset.get("version") != _OFFSET_VERSION:
        raise DataError(f"the checkpoint was not written by this version of blkdat: {offset}")
    height, given = offset["height"], offset["block_hash"]
    if given is None or (found := chain.block_hash(height)) == given:
        return
    if found is None:
        raise MissingHeightsError(
            f"the stream has reached height {height}, which the source no longer has "
            f"({chain.summary()}); was the node pruned, or is it reindexing?"
        )
    raise ReorganizationError(
        f"the stream gave block {given} at height {height}, and the best chain now has {found} "
        "there: a reorganisation went deeper than the confirmations option. Remove the rows above "
        "the fork from the sink, and start from there with from_height and a new checkpoint"
    )
