"""Opening, counting, verifying, pickling, and the package itself."""

import dataclasses
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from support import NODES, write_blocks

import blkdat


def run(*args):
    return subprocess.run(args, capture_output=True, text=True, check=False)


def as_json(report):
    return json.loads(json.dumps(dataclasses.asdict(report)))


def test_count_has_the_totals(chain, totals):
    count = chain.count()
    for name in ["blocks", "transactions", "inputs", "outputs", "tip_height", "tip"]:
        assert getattr(count, name) == totals[name]
    assert len(chain) == totals["blocks"]
    assert chain.coverage.ranges == count.ranges == [(0, 400)]
    assert repr(chain).startswith("Chain(regtest, 401 blocks, heights 0-400")


@pytest.mark.parametrize("name", NODES)
def test_count_is_the_nodes(shared_data, name):
    node = shared_data(f"nodes/{name}")
    summary = json.loads((node / "expected/summary.json").read_text())
    count = blkdat.open(node).count()
    for field in ["blocks", "transactions", "inputs", "outputs", "first_height", "tip"]:
        assert getattr(count, field) == summary[field]


@pytest.mark.parametrize("job", ["count", "verify"])
def test_reports_have_the_fields_of_the_command(chain, testdata, job):
    printed = run("blkdat", job, testdata, "--json")
    assert json.loads(printed.stdout) == as_json(getattr(chain, job)())


def test_the_command_keeps_its_exit_codes(tmp_path):
    assert run("blkdat", "count", tmp_path).returncode == 1
    assert run(sys.executable, "-m", "blkdat", "count", "--nonsense").returncode == 2
    assert run("blkdat", "--version").stdout.split() == ["blkdat", blkdat.__version__]


def test_no_other_package_is_needed(testdata):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["pyarrow", "polars", "pandas", "numpy", "pyspark", "duckdb"]))
import blkdat
chain = blkdat.open({str(testdata)!r})
print(chain.count().blocks, next(chain.transactions()).fee, chain.table("blocks").columns[0])
chain.table("blocks").to_polars()
"""
    result = run(sys.executable, "-c", script)
    assert result.stdout.split() == ["401", "0", "height"]
    assert "with the polars extra" in result.stderr


def test_sources_are_paths_lists_globs_and_home(testdata, monkeypatch, tmp_path):
    (tmp_path / ".bitcoin").symlink_to(testdata)
    monkeypatch.setenv("HOME", str(tmp_path))
    files = sorted((testdata / "blocks").glob("blk*"))
    for source in [None, "~/.bitcoin", Path("~/.bitcoin"), files, f"{testdata}/blocks/blk*"]:
        assert len(blkdat.open(source)) == 401
    assert blkdat.open(testdata).files == [str(file) for file in files]


def test_options_take_python_values_and_hadoop_keys(testdata, tmp_path):
    chain = blkdat.open(
        testdata,
        from_height=10,
        to_height="19",
        split_size=1,
        magic=[bytes.fromhex("fabfb5da")],
        direct_buffer=True,
        cache_dir=tmp_path,
        threads=None,
        **{"hadoopcryptoledeger.bitcoinblockinputformat.issplitable": True},
    )
    assert (chain.count().splits, chain.coverage.ranges) == (10, [(10, 19)])
    assert "split_size: The most block bytes" in blkdat.open.__doc__


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"form_height": 1}, blkdat.UsageError, "the nearest is from_height"),
        ({"from_height": -1}, ValueError, "invalid from_height"),
        ({"storage_options": {"endpiont": "x"}}, blkdat.UsageError, "endpoint"),
        ({"to_height": 500}, blkdat.MissingHeightsError, "it has heights 0-400"),
        ({"max_block_size": 100}, blkdat.DataError, "max_block_size"),
    ],
)
def test_wrong_options_name_their_cause(testdata, options, error, message):
    with pytest.raises(error, match=message):
        blkdat.open(testdata, **options)


def test_absent_and_empty_sources(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent") as raised:
        blkdat.open(tmp_path / "absent")
    assert isinstance(raised.value, blkdat.BlkdatError)
    for source in [tmp_path, []]:
        with pytest.raises(blkdat.DataError, match="no blocks found"):
            blkdat.open(source)


def test_a_lost_block_has_its_place(shared_data):
    source = shared_data("damaged/error/needed-block-zeroed")
    with pytest.raises(blkdat.DamagedError) as raised:
        blkdat.open(source)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.file, error.offset, error.height) == (str(source / "blk00000.dat"), 24169, 108)
    assert blkdat.open(source, lenient=True).coverage.lost[0].height == 108
    assert [fault.height for fault in blkdat.verify(source).faults] == [108]


def test_verify_lists_faults(chain, altered):
    assert chain.verify()
    verification = blkdat.verify(altered)
    assert not verification
    assert [(fault.check, fault.height) for fault in verification.faults] == [("merkle_root", 300)]
    assert verification.checks["merkle_root"].passed == 400


def test_between_needs_its_heights(chain):
    assert chain.between(5, 7).count().ranges == [(5, 7)]
    with pytest.raises(blkdat.MissingHeightsError):
        chain.between(400, 401)
    with pytest.raises(blkdat.UsageError):
        chain.between(7, 5)


def test_a_pickled_chain_has_the_same_blocks(chain, tmp_path, monkeypatch):
    records = [block.record for block in chain.raw_blocks()]
    monkeypatch.chdir(write_blocks(tmp_path / "blocks", records[:100]))
    early = blkdat.open(".")
    pickled = pickle.dumps([early, early.between(3, 4).table("blocks", "height")])
    monkeypatch.chdir(tmp_path)

    write_blocks(tmp_path / "blocks", records[100:])
    again, table = pickle.loads(pickled)
    assert again.coverage == early.coverage
    assert table.to_arrow().to_pydict() == {"height": [3, 4]}

    (tmp_path / "blocks/blk00000.dat").write_bytes(b"".join(records[:50]))
    with pytest.raises(blkdat.SourceChangedError, match="had 100 blocks"):
        pickle.loads(pickled)


def test_a_url_keeps_its_login_and_never_shows_it(web):
    logins = set()
    web.on_read = lambda request: logins.add(request.headers["Authorization"])
    chain = pickle.loads(pickle.dumps(blkdat.open(web.url.replace("//", "//me:hush@"))))
    assert chain.count().blocks == 401
    assert logins == {"Basic bWU6aHVzaA=="}
    assert "hush" not in f"{chain} {chain.files} {chain.table('blocks')}"


def test_s3_and_hdfs(server, s3_options, totals):
    s3 = blkdat.open(f"{server('S3_URL')}/testdata", storage_options=s3_options)
    for chain in [s3, blkdat.open(f"{server('HDFS_URL')}/testdata")]:
        assert chain.table("blocks").to_polars()["fees"].sum() == totals["fees"]


def test_the_stubs_describe_the_native_module(tmp_path):
    assert (Path(blkdat.__file__).parent / "py.typed").exists()
    stubtest = [sys.executable, "-m", "mypy.stubtest", "blkdat._native"]
    (tmp_path / "mypy.ini").write_text("[mypy]\nignore_missing_imports = True\n")
    result = subprocess.run(
        [*stubtest, "--mypy-config-file", "mypy.ini"], cwd=tmp_path, check=False
    )
    assert result.returncode == 0
