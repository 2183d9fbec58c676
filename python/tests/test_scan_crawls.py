"""Scans of web crawls, beside warcio as an independent writer and reader."""

import csv
import dataclasses
import gzip
import io
import json
import pickle
import signal
import subprocess
import threading

import duckdb
import pyarrow.parquet as pq
import pytest
from support import FileServer
from warcio import ArchiveIterator, StatusAndHeaders, WARCWriter

import blkdat

ADDRESS = "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"


def write_crawl(path, pages, compress=True):
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=compress)
        for url, body in pages:
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            payload = io.BytesIO(body)
            record = writer.create_warc_record(
                url, "response", payload, len(body), http_headers=headers
            )
            writer.write_record(record)


@pytest.fixture
def crawl(tmp_path):
    """Three files of two pages each, and their list."""
    directory = tmp_path / "crawl"
    directory.mkdir()
    for n, ending in enumerate(["de", "fr", "com"]):
        bodies = [f"=cmd() {ADDRESS}".encode(), f"<a href=bitcoin:{ADDRESS}>".encode()]
        pages = [(f"http://a.{ending}/{page}", body) for page, body in enumerate(bodies)]
        write_crawl(directory / f"{n}.warc.gz", pages)
    (directory / "warc.paths.gz").write_bytes(gzip.compress(b"0.warc.gz\n1.warc.gz\n2.warc.gz\n"))
    return directory


def read_with_warcio(path):
    """The number of records, and the offset, header and payload of each page."""
    count, pages = 0, []
    with path.open("rb") as file:
        records = ArchiveIterator(file)
        for record in records:
            count += 1
            body = record.content_stream().read()
            if record.rec_type in ("response", "conversion"):
                pages.append((records.get_record_offset(), record.rec_headers, body))
    return count, pages


@pytest.mark.parametrize(
    "name",
    ["sample-0000.warc.gz", "warcfile.warc.gz", "whirlwind.warc.gz", "whirlwind.warc.wet.gz"],
)
def test_real_files_are_read_as_warcio_reads_them(shared_data, name):
    path = shared_data(f"web/warc/{name}")
    count, pages = read_with_warcio(path)
    hits = blkdat.atlas.scan(path)
    assert len(hits.to_arrow()) == 0
    summary = hits.summary
    assert (summary.records, summary.pages, summary.damaged_records) == (count, len(pages), 0)
    assert summary.page_bytes == sum(len(body) for *_, body in pages)


@pytest.mark.parametrize("compress", [True, False])
def test_hits_in_real_pages_are_where_warcio_finds_their_records(shared_data, tmp_path, compress):
    _, pages = read_with_warcio(shared_data("web/warc/warcfile.warc.gz"))
    path, ending = tmp_path / "a.warc", f"<p>{ADDRESS}".encode()
    write_crawl(path, [(h["WARC-Target-URI"], body + ending) for _, h, body in pages], compress)
    expected = [
        (offset, header["WARC-Target-URI"], header["WARC-Record-ID"], header["WARC-Date"])
        for offset, header, _ in read_with_warcio(path)[1]
    ]
    rows = blkdat.atlas.scan(path).to_arrow().to_pylist()
    found = [(r["offset"], r["url"], r["record_id"], f"{r['crawl_time']:%FT%TZ}") for r in rows]
    assert found == expected
    assert {"zh", "ru", "en"} <= {row["language"] for row in rows}


def test_hits_are_a_table_like_the_others(crawl, tmp_path, monkeypatch):
    monkeypatch.chdir(crawl)
    hits = blkdat.atlas.scan("*.warc.gz", "links", country_sources=["domain"])
    monkeypatch.chdir(tmp_path)
    assert hits.summary is None
    assert hits.to_polars()["country"].to_list() == ["DE", "FR", None]
    assert duckdb.sql("select count(*) from hits where method = 'link'").fetchall() == [(3,)]
    assert pickle.loads(pickle.dumps(hits)).to_arrow() == hits.to_arrow()
    assert (hits.write("hits.parquet"), hits.summary.pages) == (3, 6)
    written = pq.read_table("hits.parquet")
    assert written.to_pylist() == hits.to_arrow().to_pylist()
    assert written.schema.metadata[b"blkdat.atlas.hits.version"] == b"1"


def test_errors_have_their_types(crawl):
    with pytest.raises(blkdat.UsageError, match="the nearest is max_record_size"):
        blkdat.atlas.scan(crawl, max_record=1)
    with pytest.raises(blkdat.NotFoundError, match="absent"):
        blkdat.atlas.scan(crawl / "absent").to_arrow()
    (crawl / "1.warc.gz").write_bytes(b"<html>")
    with pytest.raises(blkdat.DataError, match=r"^\S+1\.warc\.gz: not a WARC"):
        blkdat.atlas.scan(crawl).to_arrow()
    lenient = blkdat.atlas.scan(crawl, lenient=True)
    assert (len(lenient.to_arrow()), len(lenient.summary.failures)) == (4, 1)


def test_a_list_on_a_server_names_only_files_below_it(crawl):
    with FileServer(crawl) as server:
        url = server.url.replace("blk00000.dat", "warc.paths.gz")
        assert len(blkdat.atlas.scan(url).to_arrow()) == 6
        (crawl / "warc.paths.gz").write_text(str(crawl / "0.warc.gz"))
        with pytest.raises(blkdat.DataError, match="below its base"):
            blkdat.atlas.scan(url).to_arrow()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_command_resumes_after_a_signal(crawl, tmp_path, ending):
    out, reached = tmp_path / "hits.csv", threading.Event()
    with FileServer(crawl) as server:

        def stall(request):
            # Sizes are asked for before the scan starts.
            is_scanning = out.with_suffix(".csv.resume").exists()
            if is_scanning and "2.warc" in request.path and not reached.is_set():
                reached.set()
                server.closing.wait()

        server.on_read = stall
        base = server.url.removesuffix("blk00000.dat")
        command = ["blkdat", "atlas", "scan", crawl / "warc.paths.gz", "--base", base]
        command += ["--out", out, "--threads", "1", "--json"]
        with subprocess.Popen(command) as process:
            is_stalled = reached.wait(60)
            process.send_signal(ending)
        assert is_stalled
        assert process.returncode == (130 if ending == signal.SIGINT else -ending)
        assert not out.exists()
        assert json.loads(subprocess.check_output(command))["resumed_files"] == 2
    with out.open() as file:
        contexts = [row["context"] for row in csv.DictReader(file)]
    assert contexts == [f"'=cmd() {ADDRESS}", f"bitcoin:{ADDRESS}"] * 3


def test_the_report_is_the_commands(chain, testdata, tmp_path):
    hits = tmp_path / "hits.parquet"
    blkdat.atlas.scan(testdata / "crawl").write(hits)
    summary = blkdat.atlas.report(
        hits, chain, tmp_path / "a", country_sources="domain", at_height=300
    )
    command = ["blkdat", "atlas", "report", hits, "--chain", testdata, "--out", tmp_path / "b"]
    command += ["--country-sources", "domain", "--at-height", "300", "--json"]
    assert dataclasses.asdict(summary) == json.loads(subprocess.check_output(command))
    assert summary.world["received"] > 0


def test_spark_has_a_partition_for_each_file(spark, crawl):
    frame = spark.read.format("blkdat_atlas").option("mode", "links").load(f"{crawl}/warc.paths.gz")
    assert frame.rdd.getNumPartitions() == 3
    assert frame.toArrow().to_pylist() == blkdat.atlas.scan(crawl, "links").to_arrow().to_pylist()
