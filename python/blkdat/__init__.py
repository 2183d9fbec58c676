"""Reads a Bitcoin node's block files, exactly and fast.

    import blkdat

    chain = blkdat.open("~/.bitcoin")
    chain.count().transactions
    chain.table("outputs", columns=["address", "value"]).to_polars()

`blkdat.atlas` finds addresses in web crawls, and `blkdat.spark` has the data sources for Spark.
"""

import importlib
from typing import TYPE_CHECKING

from blkdat import atlas
from blkdat._analyses import Graph, PriceTable, Query, prices
from blkdat._chain import Chain, open, verify
from blkdat._errors import (
    BlkdatError,
    DamagedError,
    DataError,
    FollowError,
    InternalError,
    MissingHeightsError,
    MissingUndoError,
    NotFoundError,
    ReorganizationError,
    SourceChangedError,
    StorageError,
    UnknownSpentOutputsWarning,
    UsageError,
)
from blkdat._follow import Feed, follow
from blkdat._native import VERSION as __version__
from blkdat._native import Block, Input, Output, RawBlock, SpentOutput, Transaction
from blkdat._reports import (
    Count,
    Coverage,
    ExportedRange,
    ExportedTable,
    ExportSummary,
    Fault,
    GraphSummary,
    Held,
    Loss,
    PriceFile,
    Tally,
    Verification,
)
from blkdat._table import Table

__all__ = [
    "BlkdatError",
    "Block",
    "Chain",
    "Count",
    "Coverage",
    "DamagedError",
    "DataError",
    "ExportSummary",
    "ExportedRange",
    "ExportedTable",
    "Fault",
    "Feed",
    "FollowError",
    "Graph",
    "GraphSummary",
    "Held",
    "Input",
    "InternalError",
    "Loss",
    "MissingHeightsError",
    "MissingUndoError",
    "NotFoundError",
    "Output",
    "PriceFile",
    "PriceTable",
    "Query",
    "RawBlock",
    "ReorganizationError",
    "SourceChangedError",
    "SpentOutput",
    "StorageError",
    "Table",
    "Tally",
    "Transaction",
    "UnknownSpentOutputsWarning",
    "UsageError",
    "Verification",
    "__version__",
    "atlas",
    "follow",
    "open",
    "prices",
    "verify",
]

# Tracebacks and help name things as users import them.
for _public in map(globals().get, __all__):
    if isinstance(_public, type) and _public.__module__ != __name__:
        _public.__module__ = __name__

if TYPE_CHECKING:
    from blkdat import spark as spark
else:

    def __getattr__(name: str) -> object:
        # Imported on first use, since it needs PySpark.
        if name == "spark":
            return importlib.import_module("blkdat.spark")
        raise AttributeError(f"module 'blkdat' has no attribute {name!r}")
