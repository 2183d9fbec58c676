"""Times the installed blkdat package beside Rust and its peers. Exits with 1 if a target is missed.

benches/compare-python builds the wheel and runs this.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa

import blkdat

ROOT = Path(__file__).resolve().parents[1]

# python-bitcoinlib would take minutes over the whole chain.
OBJECT_BYTES = 30_000_000


@dataclass
class Race:
    """Two jobs that must give the same answer. `speed` is the least ratio of theirs to ours."""

    name: str
    ours: Callable[[], object]
    rival: str
    theirs: Callable[[], object]
    answer: object
    speed: float | None


def build(package: str, binary: str, features: str = "") -> Path:
    options = ["--release", "--package", package, "--bin", binary, "--features", features]
    subprocess.run(["cargo", "build", *options, "--target-dir", "target"], cwd=ROOT, check=True)
    return ROOT / "target" / "release" / binary


def generated_chain() -> Path:
    """The one that benches/compare uses."""
    chain = ROOT / "target" / "compare" / "1000-built-in-16"
    if not chain.exists():
        kit = build("blkdat-testkit", "blkdat-testkit", "index")
        chain.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=chain.parent) as scratch:
            subprocess.run([kit, "large", f"{scratch}/chain", "1000", "1"], check=True)
            Path(scratch, "chain").rename(chain)
    return chain


def printed_number(*command: object) -> Callable[[], int]:
    return lambda: int(subprocess.check_output([str(part) for part in command]))


def tables(args: argparse.Namespace, totals: dict[str, int]) -> Iterator[Race]:
    """Both sides open the source, build every batch and drop it."""
    program = build("blkdat-benches", "read-table")
    routes = {
        "batches()": lambda table: sum(map(len, table.batches())),
        "C stream": lambda table: sum(map(len, pa.RecordBatchReader.from_stream(table))),
        "to_arrow()": lambda table: len(table.to_arrow()),
    }
    chosen = [(name, "batches()") for name in ["transactions", "inputs", "outputs"]]
    for name, route in [*chosen, ("outputs", "C stream"), ("outputs", "to_arrow()")]:
        yield Race(
            f"{name}, {route}",
            lambda name=name, read=routes[route]: read(blkdat.open(args.chain).table(name)),
            "read-table",
            printed_number(program, args.chain, name),
            totals[name],
            # It keeps every row, in memory that the kernel must first clear.
            speed=None if route == "to_arrow()" else 1 / 1.1,
        )


def command_job(chain: Path, job: str, out: str | None, *flags: str) -> Callable[[], object]:
    """Runs the blkdat command, and gives the tip that it covered."""
    program = build("blkdat-cli", "blkdat")

    def run(directory: Path) -> object:
        line = [program, job, chain, "--json", *flags, *(["--out", directory / out] if out else [])]
        return json.loads(subprocess.check_output(line))["tip"]

    return lambda: in_memory(run)


def in_memory(job: Callable[[Path], object]) -> object:
    """Gives a job an empty directory, where the system allows one that no disk backs."""
    memory = Path("/dev/shm")
    with tempfile.TemporaryDirectory(dir=memory if memory.is_dir() else None) as directory:
        return job(Path(directory))


def jobs(args: argparse.Namespace, totals: dict[str, int]) -> Iterator[Race]:
    """Both sides open the source and write the same files."""
    file = "table.parquet"
    work: list[tuple[str, str | None, list[str], Callable[[blkdat.Chain, Path], object]]] = [
        ("count", None, [], lambda chain, _: chain.count()),
        ("verify", None, [], lambda chain, _: chain.verify()),
        ("series", file, ["--by", "minute"], lambda chain, out: chain.series("minute").write(out)),
        ("export", "tables", [], lambda chain, out: chain.export(out)),
        ("balances", file, [], lambda chain, out: chain.balances().write(out)),
        ("utxos", file, [], lambda chain, out: chain.utxos().write(out)),
        ("graph", "graph", [], lambda chain, out: chain.graph().write(out)),
    ]
    for name, out, flags, job in work:

        def ours(
            directory: Path, out: str | None = out, job: Callable[..., object] = job
        ) -> object:
            chain = blkdat.open(args.chain)
            job(chain, directory / (out or ""))
            return chain.coverage.tip

        theirs = command_job(args.chain, name, out, *flags)
        yield Race(name, partial(in_memory, ours), "the command", theirs, totals["tip"], None)


def objects(args: argparse.Namespace, _: dict[str, int]) -> Iterator[Race]:
    """Both sides make an object of each transaction, input and output, and compute each txid.

    python-bitcoinlib is given the blocks in memory, since it cannot read a node's files.
    """
    from bitcoin.core import CBlock

    chain, blocks, size = blkdat.open(args.chain), [], 0
    tip = chain.coverage.tip_height
    while size < OBJECT_BYTES:
        height = tip - len(blocks)
        blocks.insert(0, next(chain.between(height, height).raw_blocks()).data)
        size += len(blocks[0])

    def ours() -> tuple[int, str]:
        count = 0
        for tx in blkdat.open(args.chain, from_height=height).transactions():
            count, txid = count + len(tx.inputs) + len(tx.outputs), tx.txid
        return count, txid

    def theirs() -> tuple[int, str]:
        count = 0
        for block in map(CBlock.deserialize, blocks):
            # Deserialising has computed the txids, as the leaves of the merkle tree.
            for tx, leaf in zip(block.vtx, block.vMerkleTree, strict=False):
                count, txid = count + len(tx.vin) + len(tx.vout), leaf[::-1].hex()
        return count, txid

    name = f"transactions of {size / 1e6:.0f} MB as objects"
    yield Race(name, ours, "python-bitcoinlib", theirs, ours(), speed=50)


def spark(args: argparse.Namespace, totals: dict[str, int]) -> Iterator[Race]:
    """Each run loads, plans and sums anew, under Spark's default settings."""
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as F

    peers = args.peers or build("blkdat-benches", "peers", "peers")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    quiet = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    with SparkSession.builder.master("local[2]").config(map=quiet).getOrCreate() as session:
        blkdat.spark.register(session)

        def ours() -> int:
            reader = session.read.format("blkdat").options(
                table="transactions", columns="input_count"
            )
            return reader.load(str(args.chain)).agg(F.sum("input_count")).collect()[0][0]

        for _ in range(5):
            ours()
        theirs = printed_number(peers, "block-parser-count", args.chain)
        name = "sum of input_count in a warm local[2]"
        yield Race(name, ours, "block-parser-count", theirs, totals["inputs"], speed=1)

        def balances() -> object:
            held = blkdat.spark.balances(session, args.chain).agg(F.sum("balance")).collect()[0][0]
            return held == totals["utxo_value"] and totals["tip"]

        theirs = command_job(args.chain, "balances", "table.parquet")
        yield Race("balances in local[2]", balances, "the command", theirs, totals["tip"], None)


def remote(args: argparse.Namespace, totals: dict[str, int]) -> Iterator[Race]:
    """It needs the chain on the test servers: `scripts/with-servers --put chain=DIR ...`."""
    from pyarrow.fs import S3FileSystem

    if not (s3 := os.environ.get("BLKDAT_TEST_S3_URL")):
        sys.exit(f"remote: {remote.__doc__}")
    bucket = S3FileSystem(
        endpoint_override=os.environ["BLKDAT_TEST_S3_ENDPOINT"],
        access_key=os.environ["BLKDAT_TEST_S3_ACCESS_KEY"],
        secret_key=os.environ["BLKDAT_TEST_S3_SECRET_KEY"],
        region="us-east-1",
    )
    files = sorted(args.chain.glob("blk*.dat"))

    def is_downloaded(file: Path) -> bool:
        with bucket.open_input_stream(f"{s3.removeprefix('s3://')}/chain/{file.name}") as stream:
            sizes = iter(lambda: stream.read_buffer(16 << 20).size, 0)
            return sum(sizes) == file.stat().st_size

    def download() -> object:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return all(pool.map(is_downloaded, files)) and totals["tip"]

    def unscanned(source: object, job: Callable[[blkdat.Chain, Path], object]) -> object:
        def run(directory: Path) -> object:
            chain = blkdat.open(str(source), cache_dir=directory / "cache")
            job(chain, directory / "table.parquet")
            return chain.coverage.tip

        return in_memory(run)

    work: dict[str, Callable[[blkdat.Chain, Path], object]] = {
        "count": lambda chain, _: chain.count(),
        "balances": lambda chain, out: chain.balances().write(out),
    }
    ours = partial(unscanned, f"{s3}/chain", work["count"])
    yield Race("count from S3", ours, "pyarrow's download", download, totals["tip"], None)
    for store, url in [("S3", s3), ("HDFS", os.environ["BLKDAT_TEST_HDFS_URL"])]:
        for name, job in work.items():
            ours, local = (partial(unscanned, at, job) for at in [f"{url}/chain", args.chain])
            yield Race(f"{name} from {store}", ours, "local files", local, totals["tip"], None)


def medians(race: Race, runs: int) -> list[float]:
    """The two take turns, so that a drift in the machine's speed hits both alike."""
    times: list[list[float]] = [[], []]
    for _ in range(runs + 1):
        for job, taken in zip([race.ours, race.theirs], times, strict=True):
            began = time.perf_counter()
            answer = job()
            taken.append(time.perf_counter() - began)
            if answer != race.answer:
                sys.exit(f"{race.name}: an answer is {answer}, and should be {race.answer}")
    return [statistics.median(taken[1:]) for taken in times]


def main() -> int:
    suites = {suite.__name__: suite for suite in [tables, jobs, objects, spark, remote]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites", nargs="*", help=f"of {', '.join(suites)} (default: all but remote)"
    )
    parser.add_argument("--chain", type=Path, help="a blocks directory with an expected.json")
    parser.add_argument("--peers", type=Path, help="use this peers binary instead of building one")
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    if unknown := set(args.suites) - set(suites):
        parser.error(f"no suite {unknown.pop()}")
    chosen = args.suites or [name for name in suites if name != "remote"]
    args.chain = args.chain or generated_chain()
    totals = json.loads((args.chain / "expected.json").read_text())

    print(f"Median of {args.runs} runs on {os.cpu_count()} cores, with a warm page cache.\n")
    print("| Job | Seconds | Rival | Seconds | Speed | Target |\n|---|---|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        for race in (race for name in chosen for race in suites[name](args, totals)):
            ours, theirs = medians(race, args.runs)
            holds = race.speed is None or theirs / ours >= race.speed
            target = f"{race.speed:.2f}x: {'met' if holds else 'MISSED'}" if race.speed else ""
            cells = [race.name, f"{ours:.3f}", race.rival, f"{theirs:.3f}", f"{theirs / ours:.2f}x"]
            print("|", " | ".join([*cells, target]), "|", flush=True)
            missed |= not holds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
