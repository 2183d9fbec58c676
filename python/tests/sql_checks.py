"""What the checks of the command against SQL share."""

import subprocess

import duckdb


def command(tmp_path, *args):
    """Runs the `blkdat` on the PATH, which keeps its own files in `tmp_path`."""
    subprocess.run(["blkdat", *map(str, args), "--cache-dir", tmp_path / "cache"], check=True)


def database(node=None):
    """A database in UTC, with the tables of Bitcoin Core's answers for a node's directory."""
    db = duckdb.connect()
    db.execute("set timezone = 'UTC'")
    for table in ("blocks", "transactions", "inputs", "outputs") if node else ():
        db.read_parquet(str(node / "expected" / f"{table}.parquet")).create(table)
    return db
