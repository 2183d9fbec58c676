"""Fixtures for all tests."""

import importlib
import json
import os
import sysconfig
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from live_parts import Node  # noqa: E402
from support import ROOT, FileServer, give_up, plain_copy, program, start_spark  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    """Keeps saved scans out of the user's cache, and makes `blkdat` the wheel's command."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def shared_data():
    """Finds a path in the reference data that is kept outside the repository.

    That is under BLKDAT_SHARED_DATA, or else ../shared/data. If the path is absent the test is
    skipped, or fails when CI is set.
    """
    root = Path(os.environ.get("BLKDAT_SHARED_DATA", ROOT.parent / "shared" / "data"))

    def find(relative):
        path = root / relative
        if not path.exists():
            give_up(f"needs {path} (see BLKDAT_SHARED_DATA)")
        return path

    return find


@pytest.fixture(scope="session")
def testdata():
    """The repository's sample chain."""
    return ROOT / "testdata"


@pytest.fixture(scope="session")
def totals(testdata):
    """What the generator of the sample chain knows of it."""
    return json.loads((testdata / "expected.json").read_text())


@pytest.fixture(scope="session")
def package():
    """Imported late, since the browser tests can run a binary without the wheel."""
    return importlib.import_module("blkdat")


@pytest.fixture(scope="session")
def chain(package, testdata):
    return package.open(testdata)


@pytest.fixture(scope="session")
def no_undo(chain, tmp_path_factory):
    """The sample chain in one plain file, without undo files."""
    return plain_copy(chain, tmp_path_factory.mktemp("no-undo"))


@pytest.fixture(scope="session")
def altered(package, chain, tmp_path_factory):
    """As `no_undo`, with a changed lock time at height 300, which only its merkle root shows."""
    directory = plain_copy(chain, tmp_path_factory.mktemp("altered"))
    block = next(package.open(directory, from_height=300).raw_blocks())
    with Path(block.file).open("r+b") as file:
        file.seek(block.offset + len(block.record) - 1)
        file.write(b"\x7f")
    return directory


@pytest.fixture
def web(no_undo):
    """A web server on loopback that has `no_undo`."""
    with FileServer(no_undo) as server:
        yield server


@pytest.fixture(scope="session")
def server():
    """Looks up a variable of scripts/with-servers."""

    def find(name):
        name = f"BLKDAT_TEST_{name}"
        return os.environ.get(name) or give_up(f"needs {name} (see scripts/with-servers)")

    return find


@pytest.fixture(scope="session")
def s3_options(server):
    return {
        "endpoint": server("S3_ENDPOINT"),
        "aws_access_key_id": server("S3_ACCESS_KEY"),
        "aws_secret_access_key": server("S3_SECRET_KEY"),
    }


@pytest.fixture(scope="session")
def spark(package, tmp_path_factory):
    """The one local session, with Spark's default settings where they matter to a source."""
    session = start_spark("local[2]", tmp_path_factory.mktemp("spark"))
    package.spark.register(session)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def running_node(tmp_path_factory):
    """A real node on loopback, which the live tests and the browser tests share."""
    program("litecoind")
    with Node(tmp_path_factory.mktemp("node")) as node:
        yield node
