"""A node's blocks and mempool, as they happen."""

import json
import logging
from collections import deque
from decimal import Decimal
from os import fspath
from os.path import expanduser
from typing import Any, Self

from blkdat import _native
from blkdat._source import Names, Path, names, settings

_log = logging.getLogger("blkdat")


class Feed:
    """An iterator of events, each the dictionary that `blkdat follow` prints as a line.

    The saved position passes an event only after a later one is asked for. After Ctrl-C,
    iterating goes on where it was.
    """

    def __init__(self, native: _native.Feed) -> None:
        self._native = native
        self._lines: deque[bytes] = deque()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> dict[str, Any]:
        while not self._lines:
            try:
                if not self._native.poll(self._lines):
                    raise StopIteration
            finally:
                for note in self._native.notes():
                    _log.warning("%s", note)
        line = self._lines[0]
        is_trade = line.startswith(b'{"event":"trade"')
        event: dict[str, Any] = json.loads(line, parse_float=Decimal if is_trade else None)
        # Last, and not by a call, after which Ctrl-C could be raised and the event be lost.
        del self._lines[0]
        return event

    def statistics(self) -> dict[str, Any]:
        """The last ten minutes of the mempool, as far as it was iterated.

        It has `count`, and `volume` and `fees`, each with `total`, `mean`, `min` and `max`.
        """
        figures: dict[str, Any] = json.loads(self._native.statistics())
        return figures

    def recent(self) -> list[dict[str, Any]]:
        """The transactions of the last two minutes, newest first."""
        transactions: list[dict[str, Any]] = json.loads(self._native.recent())
        return transactions

    def close(self) -> None:
        """Stops following, and frees the position for another follower."""
        self._lines.clear()
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def follow(
    rpc: str,
    *,
    rpc_cookie: Path | None = None,
    source: Path | None = None,
    zmq: str | None = None,
    position: Path | None = None,
    restart: bool = False,
    poll_interval: float = 0.1,
    mempool: bool = True,
    transactions: bool = False,
    kraken: Names | None = None,
    kraken_url: str | None = None,
    **options: object,
) -> Feed:
    """Follows a node. Remarks, such as that it is down, go to the logger `blkdat`.

    Args:
        rpc: The node's JSON-RPC URL.
        rpc_cookie: Its `.cookie` file. Without one, the login is BLKDAT_RPC_USER and
            BLKDAT_RPC_PASSWORD, or else the cookie of the default data directory.
        source: Its data directory, for the fees in blocks if it is older than Bitcoin Core 23.
        zmq: Its `zmqpubsequence` address.
        position: A file to resume from and to save to. Without one, nothing is saved.
        restart: Whether to pass over the saved position.
        poll_interval: Seconds between two looks at the node.
        mempool: Whether to follow the mempool.
        transactions: Whether each transaction of a block is an event.
        kraken: Pairs such as `XBT/USD`, whose trades are polled from Kraken.
        kraken_url: Where Kraken's API is.
        options: `from_height`, `to_height` and `network`, and the options of the source.
    """

    def full(path: Path | None) -> str | None:
        return None if path is None else expanduser(fspath(path))  # noqa: PTH111

    native = _native.Feed(
        {
            "rpc": rpc,
            "rpc_cookie": full(rpc_cookie),
            "source": full(source),
            "zmq": zmq,
            "position": full(position),
            "restart": restart,
            "poll_interval": poll_interval,
            "mempool": mempool,
            "transactions": transactions,
            "kraken": names(kraken) or [],
            "kraken_url": kraken_url,
            "options": settings(options),
        }
    )
    return Feed(native)
