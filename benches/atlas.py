"""Times `blkdat atlas scan` beside decompression alone and FastWARC. Exits with 1 if a target is
missed or an answer is wrong.

benches/atlas builds the programs and runs this.
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import crawl
from fastwarc.warc import ArchiveIterator, WarcRecordType

TARGET = Path(__file__).resolve().parents[1] / "target"
ADDRESS = re.compile(rb"\b(?:[13][a-km-zA-HJ-NP-Z1-9]{25,33}|bc1[ac-hj-np-z02-9]{11,71})\b")


def is_address(text: str) -> bool:
    if text.startswith("bc1"):
        return crawl.bech32_residue([*map(crawl.BECH32.index, text[3:])]) in (1, 0x2BC830A3)
    number = 0
    for digit in text:
        number = number * 58 + crawl.BASE58.index(digit)
    return number < 256**25 and crawl.base58check(number.to_bytes(25)[:21]) == text


def fastwarc(files: list[Path]) -> list[list[str]]:
    hits = []
    for path in files:
        with path.open("rb") as file:
            for record in ArchiveIterator(file, record_types=WarcRecordType.response):
                words = {word.decode() for word in ADDRESS.findall(record.reader.read())}
                url = record.headers["WARC-Target-URI"]
                hits += [[word, url] for word in words if is_address(word)]
    return sorted(hits)


def scan(blkdat: Path, files: list[Path], *options: str) -> tuple[int, list[list[str]]]:
    with tempfile.TemporaryDirectory() as directory:
        out = Path(directory, "hits.csv")
        command = [blkdat, "atlas", "scan", *files, "--out", out, "--json", *options]
        summary = json.loads(subprocess.check_output(command))
        with out.open() as file:
            hits = [[row["address"], row["url"], row["method"]] for row in csv.DictReader(file)]
    return summary["page_bytes"], sorted(hits)


def seconds(name: str, job: Callable[[], object], answer: object) -> float:
    began = time.perf_counter()
    if job() != answer:
        sys.exit(f"{name}: the answer is wrong")
    return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crawl", type=Path, default=TARGET / "compare" / "crawl")
    parser.add_argument("--runs", type=int, default=5, help="of all but FastWARC, which runs once")
    args = parser.parse_args()
    if not (args.crawl / "expected.json").exists():
        crawl.generate(args.crawl, 10**9)
    expected = json.loads((args.crawl / "expected.json").read_text())
    files, size = sorted(args.crawl.glob("*.warc.gz")), expected["page_bytes"]
    hits = sorted(expected["hits"])
    blkdat, inflate = TARGET / "release" / "blkdat", TARGET / "release" / "inflate"

    jobs: dict[str, tuple[Callable[[], object], object]] = {
        "decompression": (
            lambda: int(subprocess.check_output([inflate, *files])),
            expected["bytes"],
        ),
        "link scan": (
            lambda: scan(blkdat, files, "--threads=1", "--mode=links"),
            (size, [hit for hit in hits if hit[2] == "link"]),
        ),
        "text scan": (lambda: scan(blkdat, files, "--threads=1"), (size, hits)),
        f"text scan, {os.cpu_count()} threads": (lambda: scan(blkdat, files), (size, hits)),
    }
    seconds("warming up", *jobs["decompression"])
    # The jobs take turns, so that a drift in the machine's speed hits all alike.
    rounds = [{name: seconds(name, *job) for name, job in jobs.items()} for _ in range(args.runs)]
    times = {name: statistics.median(each[name] for each in rounds) for name in jobs}
    without_codes = [hit[:2] for hit in hits if hit[2] != "qr"]
    times["FastWARC"] = seconds("FastWARC", lambda: fastwarc(files), without_codes)

    stored = sum(file.stat().st_size for file in files)
    print(f"{expected['pages']:,} pages, {size / 1e6:,.0f} MB, gzipped to {stored / 1e6:,.0f} MB,")
    print(f"with {len(hits)} hits. Median of {args.runs} runs, on one thread unless stated.\n")
    print("| Job | Seconds | MB/s of pages |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken:.2f} | {size / 1e6 / taken:,.0f} |")
    print("\n| Time of the text scan, to that of | Ratio | Target |\n|---|---|---|")
    targets = {"link scan": 1.2, "decompression": 1.5, "FastWARC": 1 / 6}
    ratios = {name: times["text scan"] / times[name] for name in targets}
    for name, most in targets.items():
        verdict = "met" if ratios[name] <= most else "MISSED"
        print(f"| {name} | {ratios[name]:.3f} | at most {most:.3f}: {verdict} |")
    return int(any(ratios[name] > most for name, most in targets.items()))


if __name__ == "__main__":
    sys.exit(main())
