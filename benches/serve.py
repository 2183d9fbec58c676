"""The dashboard's build rate, size, memory and latency on a large chain (Linux)."""

import argparse
import asyncio
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
from live_parts import COIN, Node, spend, until

LEAST_MB_PER_SECOND = 100
MOST_P99_MS = 20
MEMORY_LIMIT = 1 << 30
CONNECTIONS = 16
KEYS = 20_000
MEMPOOL = 2_000
# Some systems evict idle pages within a minute.
WARM_SECONDS = 20
DAY = 86_400
METRICS = ["blocks", "transactions", "new_coins", "volume", "fees"]

# Asks for the lines of a file in turn, and prints the figures as JSON.
WRK_SCRIPT = """
local paths, turn = {}, 0
function init(args) for line in io.lines(args[1]) do table.insert(paths, line) end end
function request() turn = turn % #paths + 1 return wrk.format(nil, paths[turn]) end
function done(run, latency)
  local e = run.errors
  print(string.format('{"rate": %f, "p50": %f, "p99": %f, "errors": %d}',
    run.requests / run.duration * 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""


class Api:
    def __init__(self, url: str) -> None:
        self.url = url
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def __call__(self, path: str) -> Any:
        with self.opener.open(f"{self.url}api/{path}") as response:
            return json.load(response)


def exported(blkdat: list[str], out: Path, table: str, columns: str, *flags: str) -> str:
    command = [*blkdat, "--out", str(out), "--tables", table, "--columns", columns, *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return f"'{out}/{table}/*.parquet'"


def workloads(api: Api, export: list[str], scratch: Path) -> dict[str, list[str]]:
    """For each row of the report, the paths that are asked for in turn."""
    status, rng = api("status"), random.Random(1)
    tip, last = status["tip"]["height"], status["last_time"]
    # The genesis block is years older than the rest.
    first = int(datetime.fromisoformat(api("block/1")["time"]).timestamp())

    def column(query: str) -> list[Any]:
        return [row[0] for row in duckdb.sql(query).fetchall()]

    def txid(place: list[int]) -> str:
        return str(
            api(f"block/{place[0]}/transactions?offset={place[1]}&limit=1")["rows"][0]["txid"]
        )

    columns = "height,tx_index,size,input_count,output_count"
    table = exported(export, scratch / "all", "transactions", columns)
    places = column(
        f"select [height, tx_index] from {table} using sample {KEYS // 4} (reservoir, 1)"
    )
    txids = [txid(place) for place in places]
    largest = [
        txid(place)
        for by in ["size", "input_count", "output_count"]
        for place in column(f"select [height, tx_index] from {table} order by {by} desc limit 20")
    ]
    by_size = f"select height from {table} group by height order by sum(size) desc limit 20"
    large_blocks = [api(f"block/{height}") for height in column(by_size)]
    blocks = [api(f"block/{rng.randint(0, tip)}") for _ in range(1000)]

    recent = ["--from-height", str(max(0, tip - 200))]
    table = exported(export, scratch / "recent", "outputs", "address", *recent)
    paid = f"(select address from {table} where address is not null)"
    addresses = column(f"select address from {paid} using sample {KEYS} (reservoir, 1)")
    often = column(f"select address from {paid} group by address order by count(*) desc limit 200")
    length, busiest = max((api(f"address/{one}")["transaction_count"], one) for one in often)
    print(f"the busiest address has {length:,} transactions")

    def window(days: float) -> str:
        start = rng.randint(first, max(first, last - int(days * DAY)))
        return f"from={start}&to={start + int(days * DAY)}"

    def pages(block: dict[str, Any]) -> str:
        offset = rng.randrange(block["transaction_count"])
        return f"block/{block['block_hash']}/transactions?offset={offset}"

    spans = [1, 10, 60, 6000] * 250
    return {
        "status": ["status"],
        "openapi.json": ["openapi.json"],
        "series": [f"series/{rng.choice(METRICS)}?{window(days)}" for days in spans],
        "prices": [f"prices?{window(days)}" for days in spans],
        "buckets": [f"buckets?width={width}" for width in [1000, 100, 10, 1]],
        "balances": [f"balances?below={int(10 ** rng.uniform(3, 12))}" for _ in range(KEYS)],
        "search": [
            f"search?q={rng.choice(keys)}" for keys in [txids, addresses, range(tip)] * 3000
        ],
        "blocks": [f"blocks?offset={rng.randint(0, tip)}" for _ in range(KEYS)],
        "block": [f"block/{block[by]}" for block in blocks for by in ["height", "block_hash"]],
        "block/transactions": [pages(block) for block in blocks * 10],
        "block/transactions, largest": [pages(block) for block in large_blocks * 100],
        **{
            f"transaction{part}{label}": [f"transaction/{one}{part}" for one in keys]
            for label, keys in [("", txids), (", largest", largest)]
            for part in ["", "/inputs", "/outputs"]
        },
        **{
            f"address{part}": [f"address/{one}{part}" for one in addresses]
            for part in ["", "/history", "/counterparties"]
        },
        "address, busiest": [f"address/{busiest}"],
        "address/history, busiest": [
            f"address/{busiest}/history?offset={rng.randrange(length)}" for _ in range(KEYS)
        ],
        "address/counterparties, busiest": [f"address/{one}/counterparties" for one in often],
    }


def load(url: str, paths: list[str], seconds: int, scratch: Path) -> dict[str, float]:
    script, listing = scratch / "paths.lua", scratch / "paths"
    script.write_text(WRK_SCRIPT)
    listing.write_text("".join(f"/api/{path}\n" for path in paths))
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "-s", script, url, "--", listing]
    printed = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return dict(json.loads(printed.stdout.splitlines()[-1]))


async def open_streams(url: str, seconds: int) -> dict[str, float]:
    """As `load`, for the endless answer of /api/events: from connecting to its first event."""
    place, end = urllib.parse.urlsplit(url), time.perf_counter() + seconds
    waits: list[float] = []
    answers: list[bool] = []

    async def client() -> None:
        while (began := time.perf_counter()) < end:
            reader, writer = await asyncio.open_connection(
                place.hostname, place.port, limit=1 << 22
            )
            writer.write(f"GET /api/events HTTP/1.1\r\nHost: {place.netloc}\r\n\r\n".encode())
            answers.append((await reader.readline()).split()[1] == b"200")
            if answers[-1]:
                await reader.readuntil(b"data:")
                await reader.readuntil(b"\n\n")
            waits.append((time.perf_counter() - began) * 1e3)
            writer.close()

    await asyncio.gather(*(client() for _ in range(CONNECTIONS)))
    cuts, errors = statistics.quantiles(waits, n=100), answers.count(False)
    return {"rate": len(waits) / seconds, "p50": cuts[49], "p99": cuts[98], "errors": errors}


def write_prices(path: Path, chain: list[str], scratch: Path) -> None:
    """A trade in every minute of the chain's time, which is the most that a chart can be given."""
    table = exported(chain, scratch / "blocks", "blocks", "time")
    [(last,)] = duckdb.sql(f"select epoch(max(time))::bigint from {table}").fetchall()
    [(first,)] = duckdb.sql(f"select epoch(min(time))::bigint from {table}").fetchall()
    rng = random.Random(1)
    times = range(max(first, last - 365 * DAY), last, 60)
    path.write_text("".join(f"{at},{rng.uniform(1e4, 1e5):.2f},0.5\n" for at in times))


@contextmanager
def serving(blkdat: str, *arguments: object) -> Iterator[tuple[str, int]]:
    """The URL and the process id of a server that is ready."""
    command = [blkdat, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.terminate()


def judge(url: str, loads: dict[str, list[str]], seconds: int, scratch: Path, *read: Path) -> bool:
    """`read` are the directories that the server reads."""
    holds, warmed_at = True, -math.inf
    for name, paths in loads.items():
        if time.monotonic() - warmed_at > WARM_SECONDS:
            warm_up(*read)
            warmed_at = time.monotonic()
        holds &= report(name, load(url, paths, seconds, scratch))
    return report("events", asyncio.run(open_streams(url, seconds))) and holds


def report(name: str, run: dict[str, float]) -> bool:
    is_good = run["p99"] <= MOST_P99_MS and not run["errors"]
    figures = "{rate:8.0f}/s  p50 {p50:5.1f} ms  p99 {p99:5.1f} ms  {errors} errors"
    print(f"{name:32}{figures.format(**run)}{'' if is_good else '  MISSED'}", flush=True)
    return is_good


def warm_up(*directories: Path) -> None:
    """As in the other benchmarks, what is timed is in the page cache and the disk is idle."""
    buffer = bytearray(1 << 20)
    for path in (path for one in directories for path in one.rglob("*") if path.is_file()):
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
    os.sync()


def large_chain(blkdat: str, chain: Path, seconds: int, scratch: Path) -> bool:
    source = [str(chain), "--cache-dir", str(scratch / "cache")]
    export, store, prices = [blkdat, "export", *source], scratch / "store", scratch / "USD.csv"
    write_prices(prices, export, scratch)
    flags = ["--store", store, "--memory-limit", MEMORY_LIMIT, "--prices", prices]
    start = time.perf_counter()
    with serving(blkdat, *source, *flags) as (url, pid):
        took = time.perf_counter() - start
        size = sum(file.stat().st_size for file in chain.glob("blk*.dat"))
        stored = sum(file.stat().st_blocks * 512 for file in store.rglob("*"))
        rate = size / took / 1e6
        print(f"built in {took:.1f} s: {rate:.0f} MB/s, {stored / size * 1e3:.0f} MB per GB")
        loads = workloads(Api(url), export, scratch)
        holds = judge(url, loads, seconds, scratch, chain, store)
        [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        print(f"peak memory {int(peak) >> 10} MiB")
        return holds and rate >= LEAST_MB_PER_SECOND and int(peak) << 10 <= MEMORY_LIMIT


def live_node(blkdat: str, seconds: int, scratch: Path) -> bool:
    """The endpoints that need a node, with two busy minutes in its mempool."""
    (home := scratch / "node").mkdir()
    with Node(home) as node:
        raw, parent = spend([node.fund(21)], [COIN // 100] * MEMPOOL)
        node.mine_only(raw)
        spends = [spend([(parent, index)], [COIN // 300] * 2) for index in range(MEMPOOL)]
        node.batch([("sendrawtransaction", raw, 0) for raw, _ in spends])
        with serving(blkdat, home / "regtest", "--cache-dir", home, *node.flags) as (url, _):
            until(lambda: Api(url)("live/statistics")["count"] == MEMPOOL)
            paths = ["live", "live/statistics", "live/activity", "live/transactions"]
            pending = {"transaction, mempool": [f"transaction/{txid}" for _, txid in spends]}
            return judge(url, {path: [path] for path in paths} | pending, seconds, scratch)


def main(scratch: Path) -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chain", type=Path, help="as `blkdat-testkit large DIR 10000 1` writes")
    parser.add_argument("--blkdat", required=True)
    parser.add_argument("--seconds", type=int, default=5, help="of load for each endpoint")
    args = parser.parse_args()
    holds = large_chain(args.blkdat, args.chain, args.seconds, scratch)
    return live_node(args.blkdat, args.seconds, scratch) and holds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        sys.exit(0 if main(Path(directory)) else 1)
