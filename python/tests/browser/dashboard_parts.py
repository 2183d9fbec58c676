"""A running dashboard, and a small Namecoin chain with known balances and hostile text."""

import csv
import itertools
import json
import re
import urllib.request
from pathlib import Path

from live_parts import COIN, SERVERS, Process
from support import sha256d, write_blocks

START = 1_609_459_200  # 2021-01-01
SPACING = 6 * 3600
BLOCKS = 400

# What a double cannot hold.
FORTUNE = 2**53 + 1
BALANCES = [
    FORTUNE,
    2000 * COIN,
    2000 * COIN - 1,
    1234 * COIN + 56_000_000,
    1234 * COIN,
    1235 * COIN,
    1250 * COIN,
    *(COIN // 4 + n for n in range(30)),
]
MINER, PAYER = 0, 1

MARKUP = '<img src=x onerror="alert(1)"></code><script>alert(2)</script>'
FORMULA = '=HYPERLINK("x"),\n@SUM(1)'
REVERSING = "pay\u202egpj.exe\x1b[2J\u200b"
UNBROKEN = "W" * 500


class Dashboard(Process):
    """`blkdat serve`. Started again, it has the same port."""

    def __init__(self, home, command, *arguments):
        folders = ["--store", home / "store", "--cache-dir", home / "cache"]
        super().__init__(home, [*command, "serve", *arguments, *folders, "--port", 0])

    def start(self):
        self.log.write_text("")
        self.launch()
        found = self.until(lambda: re.search(r"^(http://[\d.]+:(\d+))/?\n", self.notes(), re.M))
        self.url, self.command[-1] = found.groups()

    def api(self, path):
        request = urllib.request.Request(f"{self.url}/api/{path}")
        with SERVERS["LOOPBACK"].open(request) as response:
            return json.load(response)


def download(page, name):
    """The rows of the CSV file behind a link."""
    with page.expect_download() as started:
        page.get_by_role("link", name=f"CSV of {name}").click()
    assert started.value.suggested_filename.endswith(".csv")
    with Path(started.value.path()).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def figure(page, name):
    """The value beside a name."""
    return page.locator(f"dt:text-is('{name}') + dd").first


def forgive(complaints, text):
    """Removes complaints that the test provoked; there must be some."""
    assert any(text in complaint for complaint in complaints)
    complaints[:] = [complaint for complaint in complaints if text not in complaint]


def script(owner):
    return b"\x76\xa9\x14" + owner.to_bytes(20, "big") + b"\x88\xac"


def _sized(data):
    size = len(data)
    return (bytes([size]) if size < 253 else b"\xfd" + size.to_bytes(2, "little")) + data


def _push(text):
    data = text.encode()
    size = len(data)
    return (bytes([size]) if size < 76 else b"\x4d" + size.to_bytes(2, "little")) + data


def _transaction(outpoint, unlock, outputs, version=1):
    paid = b"".join(value.to_bytes(8, "little") + _sized(lock) for value, lock in outputs)
    spent = b"\x01" + outpoint + _sized(unlock) + b"\xff" * 4
    return version.to_bytes(4, "little") + spent + bytes([len(outputs)]) + paid + bytes(4)


def _coinbase(height, outputs, text=""):
    digits = height.to_bytes(height.bit_length() // 8 + 1, "little")
    unlock = (bytes([0x50 + height]) if 0 < height <= 16 else _sized(digits)) + text.encode()
    return _transaction(bytes(32) + b"\xff" * 4, unlock, outputs)


def _block(parent, height, transactions):
    """The hash and the record of a block of one or two transactions."""
    ids = [sha256d(each) for each in transactions]
    root = ids[0] if len(ids) == 1 else sha256d(b"".join(ids))
    time = (START + height * SPACING).to_bytes(4, "little")
    start = b"\x04\0\0\0" + parent + root + time + b"\xff\xff\x7f\x20"
    headers = (start + nonce.to_bytes(4, "little") for nonce in itertools.count())
    header = next(each for each in headers if sha256d(each)[-1] < 0x7F)
    body = header + bytes([len(transactions)]) + b"".join(transactions)
    return sha256d(header), b"\xfa\xbf\xb5\xda" + len(body).to_bytes(4, "little") + body


def write_chain(directory, first=0):
    """Writes four blocks a day for 100 days, which each pay one coin to MINER, except that:

    block 1 pays BALANCES, and 5 coins to PAYER; in block 2, whose coinbase has MARKUP, PAYER spends
    those on 3 coins for MINER, 1 for a name, and three OP_RETURN outputs. The blocks below
    `first` are left out.
    """
    funding = [(5 * COIN, script(PAYER))]
    funding += [(value, script(100 + n)) for n, value in enumerate(BALANCES)]
    funding = _coinbase(1, funding)
    name = b"\x53" + _push("d/" + MARKUP) + _push(FORMULA + UNBROKEN[:400]) + b"\x6d\x75"
    outputs = [(3 * COIN, script(MINER)), (COIN, name + script(2))]
    outputs += [(0, b"\x6a" + _push(text)) for text in (FORMULA, REVERSING, MARKUP + UNBROKEN)]
    special = {
        1: [funding],
        2: [
            _coinbase(2, [(COIN, script(MINER))], MARKUP + "\u202e"),
            _transaction(sha256d(funding) + bytes(4), b"\x51", outputs, version=0x7100),
        ],
    }
    parent, records = bytes(32), []
    for height in range(BLOCKS):
        transactions = special.get(height) or [_coinbase(height, [(COIN, script(MINER))])]
        parent, record = _block(parent, height, transactions)
        records.append(record)
    return write_blocks(directory, records[first:])


def write_prices(directory):
    """Daily closes over the chain's 100 days: dollars double, and euros halve."""
    directory.mkdir()
    for currency, first, last in [("USD", 100, 200), ("EUR", 80, 40)]:
        days = [(START + day * 86400, first + (last - first) * day / 99) for day in range(100)]
        lines = [f"{time},{price:.2f},1\n" for time, price in days]
        (directory / f"made{currency}.csv").write_text("".join(lines))
    return directory
