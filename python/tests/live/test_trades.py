"""Exchange trades, from a local server."""

import subprocess
import sys
from decimal import Decimal
from itertools import pairwise

import pyarrow.parquet as pq
import pytest
from kraken_server import START, Kraken
from live_parts import find

import blkdat


def test_trades_are_paged_through_rate_limits_and_a_restart(follow):
    with Kraken(count=3) as kraken:
        follower = follow(*kraken.flags)
        follower.expect("trade", trade_id=3, side="buy", time="2023-11-14T22:14:00.030Z")
        assert follower.stop() == 0
        kraken.count, kraken.requests = 2500, []
        kraken.faults = [429, None, "EGeneral:Too many requests"]
        follower.start()
        follower.expect("trade", trade_id=2500)
    assert [trade["trade_id"] for trade in find(follower.events, "trade")] == [*range(1, 2501)]
    pauses = [later - earlier for earlier, later in pairwise(kraken.requests)]
    assert all(pause >= least for pause, least in zip(pauses, [3, 1, 2, 1], strict=False))
    assert "Too many requests" in follower.notes()


def test_archived_trades_make_a_price_series(follow, tmp_path):
    with Kraken(count=100) as kraken:
        follower = follow(*kraken.flags, "--archive", tmp_path / "archive")
        follower.until(lambda: len(kraken.requests) > 2)
        assert follower.stop() == 0
    trades = pq.read_table(tmp_path / "archive/trades")
    assert sum(trades["volume"].to_pylist()) == 29
    files, out = (tmp_path / "archive/prices").iterdir(), tmp_path / "prices.parquet"
    prices = ["prices", *files, "--by", "minute", "--out", out]
    subprocess.run([sys.executable, "-m", "blkdat", *prices], check=True)
    [row] = pq.read_table(out).to_pylist()
    assert (row["time"].timestamp(), row["currency"], row["count"]) == (START, "USD", 100)
    assert (row["price"], row["volume"]) == pytest.approx((30_050.6, 29))


def test_python_gets_exact_prices_and_lasting_errors(node):
    with Kraken(count=1) as kraken:
        settings = {"rpc_cookie": node.cookie, "kraken_url": kraken.flags[-1]}
        with blkdat.follow(node.url, kraken="XBT/USD", **settings) as feed:
            assert next(feed)["price"] == Decimal("30001.1")
        with pytest.raises(blkdat.FollowError, match="XBT/XYZ: EQuery:Unknown asset pair"):
            next(blkdat.follow(node.url, kraken=["XBT/XYZ"], **settings))
