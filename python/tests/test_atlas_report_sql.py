"""`blkdat atlas report` on the sample crawl, against SQL over its hits and the chain's rows."""

import json
import subprocess

import pytest
from sql_checks import command, database

BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"

MODEL = """
create table mentions as select distinct address, url, country, language from hits
    where url in (select url from hits group by url having count(distinct address) <= 20);
create table paid as select txid, s.address, sum(value) as value
    from outputs join scripts s using (script_pubkey) group by all;
create table spent as select txid, s.address, sum(value) as value
    from inputs join scripts s using (script_pubkey) group by all;
create table accounts as select *, received - sent as balance from (select address,
        (select coalesce(sum(value), 0) from paid where address = m.address) as received,
        (select coalesce(sum(value), 0) from spent where address = m.address) as sent
    from (select distinct address from mentions) m);
create table weights as select address, code, pages,
        sum(pages) over (partition by address order by code) as passed,
        sum(pages) over (partition by address) as total
    from (select address, {axis} as code, count(*) as pages from mentions group by 1, 2
          qualify code is not null or count(*) over (partition by address) = 1);
create macro part(amount, pages, passed, total) as
    amount * passed // total - amount * (passed - pages) // total;
create table parts as select address, code,
        part(a.balance, pages, passed, total) as balance,
        part(a.sent, pages, passed, total) as sent,
        part(a.balance, pages, passed, total) + part(a.sent, pages, passed, total) as received
    from accounts a join weights using (address);
"""


def script_of(address):
    def number(digits, alphabet):
        return sum(alphabet.index(d) * len(alphabet) ** n for n, d in enumerate(reversed(digits)))

    if address.startswith("bc1"):
        version, digits = BECH32.index(address[3]), address[4:-6]
        size, padding = divmod(5 * len(digits), 8)
        program = (number(digits, BECH32) >> padding).to_bytes(size, "big")
        return bytes([version and 0x50 + version, size]) + program
    digest = number(address, BASE58).to_bytes(25, "big")[1:21]
    legacy = address.startswith("1")
    return b"\x76\xa9\x14" + digest + b"\x88\xac" if legacy else b"\xa9\x14" + digest + b"\x87"


def scan(testdata, out):
    subprocess.run(["blkdat", "atlas", "scan", testdata / "crawl", "--out", out], check=True)
    return out


def report(testdata, tmp_path, hits):
    command(tmp_path, "atlas", "report", hits, "--chain", testdata, "--out", tmp_path / "atlas")
    return json.loads((tmp_path / "atlas" / "report.json").read_text())


@pytest.fixture
def db(testdata, tmp_path):
    db = database()
    db.read_parquet(str(scan(testdata, tmp_path / "hits.parquet"))).create("hits")
    report(testdata, tmp_path, tmp_path / "hits.parquet")
    for name in ("addresses", "countries", "languages", "flows"):
        db.read_parquet(str(tmp_path / "atlas" / f"{name}.parquet")).create(name)
    command(tmp_path, "export", testdata, "--out", tmp_path / "chain")
    for name in ("transactions", "inputs", "outputs"):
        db.read_parquet(str(tmp_path / "chain" / name / "*.parquet")).create(name)
    db.execute("create table scripts (address text, script_pubkey blob)")
    found = db.sql("select distinct address from hits").fetchall()
    db.executemany("insert into scripts values (?, ?)", [(a, script_of(a)) for (a,) in found])
    return db


def assert_same(db, actual, expected, **tolerance):
    actual, expected = (db.sql(f"{query} order by all").fetchall() for query in (actual, expected))
    assert len(actual) == len(expected) > 5
    for row, truth in zip(actual, expected, strict=True):
        near = (pytest.approx(one, **tolerance) if isinstance(one, float) else one for one in truth)
        assert row == tuple(near)


@pytest.mark.parametrize(("axis", "table"), [("country", "countries"), ("language", "languages")])
def test_totals(db, axis, table):
    db.execute(MODEL.format(axis=axis))
    amounts = "select address, balance, received, sent"
    assert_same(db, f"{amounts} from addresses", f"{amounts} from accounts")
    assert_same(
        db,
        f"select address, p.{axis}, p.balance, p.received, p.sent "
        f"from (select address, unnest({table}) as p from addresses)",
        "select address, code, balance, received, sent from parts",
    )
    for m in ("balance", "received", "sent"):
        assert_same(
            db,
            f"select {axis}, address_count, {m}, {m}_largest_address from {table}",
            f"select code, count(*), sum({m}), first(address order by {m} desc, address) "
            f"filter ({m} > 0) from parts group by code",
        )
        assert_same(
            db,
            f"select {axis}, {m}_share, {m}_mean, {m}_median, {m}_largest_share from {table}",
            f"select code, sum({m}) / (select sum({m}) from accounts), avg({m}), "
            f"median({m}::double), max({m}) / nullif(sum({m}), 0) from parts group by code",
            rel=1e-12,
        )


def test_flows_are_the_proportions_but_for_rounding(db):
    db.execute(MODEL.format(axis="country"))
    exact = """select a.code, b.code, sum(
            s.value / input_value * p.value * a.pages / a.total * b.pages / b.total) as flow
        from spent s join paid p using (txid) join transactions using (txid)
        join weights a on a.address = s.address join weights b on b.address = p.address
        where s.address != p.address group by all having flow > 0"""
    assert_same(db, "from flows", exact, abs=50)


def test_every_format_of_hits_gives_the_same_report(testdata, tmp_path):
    expected = report(testdata, tmp_path, testdata / "crawl" / "sample.warc")
    files = [scan(testdata, tmp_path / f"hits.{end}") for end in ("parquet", "csv", "jsonl")]
    database().read_parquet(str(files[0])).write_parquet(str(tmp_path / "snappy.parquet"))
    for hits in [*files, tmp_path / "snappy.parquet"]:
        assert report(testdata, tmp_path, hits) == expected
