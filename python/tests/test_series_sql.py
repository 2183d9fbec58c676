"""`blkdat series` and `blkdat prices`, against SQL over Bitcoin Core's answers and the files."""

import gzip

import pytest
from sql_checks import command, database

NODES = ["mainnet", "testnet3", "regtest-edge", "regtest-pruned"]
PERIODS = ["minute", "hour", "day"]

SERIES = """
with by_block as (
    select date_trunc('{by}', time) as time, min(height) as first_height,
        max(height) as last_height, count(*) as block_count,
        sum(transaction_count) as transaction_count, sum(input_count) as input_count,
        sum(output_count) as output_count, sum(size) as size, sum(weight) as weight,
        sum(5000000000 >> (height // {halving})) as subsidy
    from blocks group by 1
), by_transaction as (
    select date_trunc('{by}', blocks.time) as time,
        sum(t.output_value) - sum(input_value) as new_coins,
        sum(if(is_coinbase, 0, t.output_value)) as volume, sum(fee) as fees,
        sum(fee) / sum(vsize) filter (not is_coinbase) as mean_fee_rate,
        min(fee / vsize) filter (not is_coinbase) as min_fee_rate,
        median(fee / vsize) filter (not is_coinbase) as median_fee_rate,
        max(fee / vsize) filter (not is_coinbase) as max_fee_rate
    from transactions t join blocks using (height) group by 1
), by_output as (
    select date_trunc('{by}', blocks.time) as time, {outputs}
    from outputs join blocks using (height) group by 1
)
select * from by_block join by_transaction using (time) join by_output using (time) order by time
"""


def assert_same_rows(found, expected):
    assert found.columns == expected.columns
    found, expected = (rows.to_arrow_table().to_pylist() for rows in (found, expected))
    assert len(found) == len(expected) > 0
    for ours, theirs in zip(found, expected, strict=True):
        close = {k: pytest.approx(v, rel=1e-12) for k, v in theirs.items() if isinstance(v, float)}
        assert ours == theirs | close


@pytest.mark.parametrize("by", PERIODS)
@pytest.mark.parametrize("node", NODES)
def test_series_equal_sql_over_the_nodes_tables(node, by, shared_data, tmp_path):
    source = shared_data(f"nodes/{node}")
    db = database(source)
    command(tmp_path, "series", source, "--by", by, "--out", tmp_path / "series.parquet")
    found = db.read_parquet(str(tmp_path / "series.parquet"))
    kinds = [name.removeprefix("outputs_") for name in found.columns if name.startswith("outputs_")]
    assert {kind for (kind,) in db.sql("select script_type from outputs").fetchall()} <= set(kinds)
    outputs = ", ".join(f"count_if(script_type = '{kind}') as outputs_{kind}" for kind in kinds)
    halving = 150 if node.startswith("regtest") else 210_000
    expected = db.sql(SERIES.format(by=by, outputs=outputs, halving=halving))
    assert_same_rows(found.select("* exclude (partial)"), expected)


@pytest.mark.parametrize("node", ["mainnet", "regtest-edge"])
def test_a_period_is_partial_if_the_range_cuts_it(node, shared_data, tmp_path):
    source = shared_data(f"nodes/{node}")
    db = database(source)
    out = tmp_path / "series.parquet"
    command(
        tmp_path,
        "series",
        source,
        "--by",
        "hour",
        "--from-height",
        50,
        "--to-height",
        250,
        "--out",
        out,
    )
    expected = db.sql("""
        select date_trunc('hour', time) as time, bool_or(height not between 50 and 250) as partial
        from blocks group by 1 having bool_or(height between 50 and 250) order by 1
    """)
    assert_same_rows(db.read_parquet(str(out)).select("time, partial"), expected)


def test_series_do_not_depend_on_the_time_zone(testdata, tmp_path, monkeypatch):
    for index, zone in enumerate(["UTC", "Asia/Kathmandu"]):
        monkeypatch.setenv("TZ", zone)
        command(tmp_path, "series", testdata, "--out", tmp_path / f"{index}.csv")
    assert (tmp_path / "0.csv").read_text() == (tmp_path / "1.csv").read_text()


@pytest.mark.parametrize("by", PERIODS)
def test_prices_equal_sql_over_the_trades(by, testdata, tmp_path):
    db = database()
    dollars, euros = testdata / "prices" / "generatedUSD.csv", tmp_path / "otherEUR.csv.gz"
    euros.write_bytes(gzip.compress(b"".join(dollars.read_bytes().splitlines(True)[::-2])))
    command(tmp_path, "prices", dollars, euros, "--by", by, "--out", tmp_path / "prices.parquet")
    expected = db.sql(f"""
        select date_trunc('{by}', to_timestamp(t)) as time,
            if(filename like '%.gz', 'EUR', 'USD') as currency, sum(p * v) / sum(v) as price,
            arg_min(p, t) as open, max(p) as high, min(p) as low, arg_max(p, t) as close,
            sum(v) as volume, count(*) as count
        from read_csv(['{dollars}', '{euros}'], names = ['t', 'p', 'v'], filename = true)
        group by 1, 2 order by 1, 2
    """)
    assert_same_rows(db.read_parquet(str(tmp_path / "prices.parquet")), expected)


def test_daily_closes_come_out_as_they_are(shared_data, tmp_path):
    db = database()
    closes = shared_data("prices/daily-usd.csv")
    command(tmp_path, "prices", closes, "--out", tmp_path / "prices.parquet")
    expected = db.sql(f"""
        select Date::timestamptz as time, 'USD' as currency, Price as price, null as volume
        from '{closes}' order by 1
    """)
    found = db.read_parquet(str(tmp_path / "prices.parquet"))
    assert_same_rows(found.select("time, currency, price, volume"), expected)
