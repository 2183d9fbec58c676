"""What several test modules use."""

import functools
import hashlib
import itertools
import os
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).resolve().parents[2]
FULL_NODES = ["mainnet", "testnet3", "regtest-edge"]
NODES = [*FULL_NODES, "regtest-pruned"]
ORDER = {
    "blocks": ["height"],
    "transactions": ["height", "tx_index"],
    "inputs": ["height", "tx_index", "input_index"],
    "outputs": ["height", "tx_index", "output_index"],
}
TABLES = list(ORDER)


def give_up(reason):
    (pytest.fail if "CI" in os.environ else pytest.skip)(reason)


def program(name):
    """The path of a program that comes in the Debian package of the same name."""
    return shutil.which(name) or give_up(f"needs {name} (apt install {name})")


def assert_same_rows(found, expected, order=None):
    """Compares the values of the expected columns, in the rows' own order unless one is given."""
    if order:
        found, expected = (
            each.sort_by([(o, "ascending") for o in order]) for each in (found, expected)
        )
    assert found.num_rows == expected.num_rows > 0
    for name in expected.column_names:
        assert found[name].to_pylist() == expected[name].to_pylist(), name


def assert_as_node_says(found, node, table, ordered=True):
    """Compares a table with Bitcoin Core's answers for one of the reference nodes."""
    expected = pq.read_table(node / "expected" / f"{table}.parquet")
    if not ordered:
        found = found.sort_by([(name, "ascending") for name in ORDER[table]])
    if (node.name, table) == ("regtest-pruned", "blocks"):
        expected = _without_pruned_ancestors(expected)
    assert_same_rows(found, expected)


def expected_balances(node):
    """Each height for which the node's balances are known, None being the tip, with those."""
    for path in sorted(node.glob("expected/balances*.parquet")):
        height = path.stem.partition("_at_")[2]
        yield (int(height) if height else None), pq.read_table(path)


def _without_pruned_ancestors(blocks):
    """The node knew the headers that its files no longer have."""
    heights = set(blocks["height"].to_pylist())
    known = [heights.issuperset(range(h - 10, h)) for h in blocks["height"].to_pylist()]
    for name, mask in [("median_time", known), ("chainwork", [False] * len(known))]:
        column = pc.if_else(pa.array(mask), blocks[name], None)
        blocks = blocks.set_column(blocks.column_names.index(name), name, column)
    return blocks


def write_blocks(directory, records):
    """Appends to a plain block file, as a node does."""
    directory.mkdir(exist_ok=True)
    with (directory / "blk00000.dat").open("ab") as file:
        file.writelines(records)
    return directory


def sha256d(data):
    return hashlib.sha256(hashlib.sha256(data).digest()).digest()


def mined_again(records, parent=None):
    """The same blocks mined again with other nonces, by default on the first one's parent."""
    parent = parent or records[0][12:44]
    for record in records:
        nonces = (nonce.to_bytes(4, "little") for nonce in itertools.count(10**6))
        headers = (record[8:12] + parent + record[44:84] + nonce for nonce in nonces)
        header = next(header for header in headers if sha256d(header)[-1] < 0x7F)
        parent = sha256d(header)
        yield record[:8] + header + record[88:]


def plain_copy(chain, directory):
    return write_blocks(directory, (block.record for block in chain.raw_blocks()))


def copy_without_undo(node, directory):
    ignore = shutil.ignore_patterns("rev*")
    return shutil.copytree(node / "blocks", directory / "blocks", ignore=ignore)


def start_spark(master, directory):
    if not shutil.which("java"):
        give_up("needs Java for Spark")
    from pyspark.sql import SparkSession

    os.environ.update(spark_environment())
    builder = SparkSession.builder.master(master)
    builder.config("spark.sql.warehouse.dir", str(directory))
    return builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()


def spark_environment():
    """Keeps Spark on loopback, quiet and quick to start."""
    settings = ["spark.ui.enabled=false", "spark.ui.showConsoleProgress=false"]
    return {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": "".join(f"--conf {each} " for each in settings) + "pyspark-shell",
    }


class FileServer(ThreadingHTTPServer):
    """Serves ranges of a directory's files. `on_read` is called before each is answered."""

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), functools.partial(_Ranges, directory))
        self.url = f"http://127.0.0.1:{self.server_port}/blk00000.dat"
        self.on_read = lambda request: None
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Interrupted clients hang up."""


class _Ranges(BaseHTTPRequestHandler):
    def __init__(self, directory, *args):
        self.directory = directory
        super().__init__(*args)

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        self.server.on_read(self)
        self.wfile.write(self.answer())

    def answer(self):
        path = self.directory / Path(self.path.partition("?")[0]).name
        if not path.is_file():
            self.send_error(404)
            return b""
        data = path.read_bytes()
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        self.send_response(206 if asked else 200)
        if asked:
            first, last = int(asked[1]), min(int(asked[2]), len(data) - 1)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(data)}")
            data = data[first : last + 1]
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", '"1"')
        self.send_header("Last-Modified", self.date_time_string(path.stat().st_mtime))
        self.end_headers()
        return data

    def log_message(self, *_):
        pass
