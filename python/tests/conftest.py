"""Fixtures for all tests."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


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
            give_up = pytest.fail if "CI" in os.environ else pytest.skip
            give_up(f"needs {path} (see BLKDAT_SHARED_DATA)")
        return path

    return find


@pytest.fixture(scope="session")
def testdata():
    """The repository's sample chain."""
    return ROOT / "testdata"
