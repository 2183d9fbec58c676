//! The charts and lists, against the analyses and against chains whose answers are known.

use blkdat::Options;
use blkdat_analysis::{Accounts, AnalysisReader, Period, Prices, Query, series};
use blkdat_testkit::{
    Chain, Layout,
    bitcoin::{OutPoint, Script},
    output, testdata, transaction,
};
use serde_json::{Value, json};

use crate::kit::{Scene, Served, account, json_rows};

fn rows(reader: AnalysisReader) -> Vec<Value> {
    reader.flat_map(|batch| json_rows(&batch.unwrap())).collect()
}

#[test]
fn series_prices_and_buckets_are_those_of_the_analyses() {
    let (cache, file) = (tempfile::tempdir().unwrap(), testdata().join("prices/generatedUSD.csv"));
    let prices = vec![testdata().join("prices")];
    let served = Served::new(&testdata(), cache.path(), |d| d.prices(prices, Prices::new)).unwrap();
    let options = Options::new().cache_dir(cache.path().into());
    let chain = options.open([testdata()]).unwrap();

    let days = rows(series(&chain, Period::Day, None).unwrap());
    let metrics = [("blocks", "block_count"), ("transactions", "transaction_count")];
    for (metric, column) in
        metrics.into_iter().chain(["new_coins", "volume", "fees"].map(|same| (same, same)))
    {
        let line = |day: &Value| {
            let is_newest = Some(day) == days.last();
            format!("{},{},{is_newest}\n", day["time"].as_str().unwrap(), day[column])
        };
        let expected =
            format!("time,{metric},partial\n{}", String::from_iter(days.iter().map(line)));
        assert_eq!(served.text(&format!("/api/series/{metric}?by=day&format=csv")).1, expected);
    }

    let days = rows(Prices::new(Period::Day).options(options).read([file]).unwrap().reader);
    let ours = served.get("/api/prices?by=day&currency=USD");
    let points = ours["series"][0]["points"].as_array().unwrap();
    assert!(points.iter().map(|point| &point[1]).eq(days.iter().map(|day| &day["price"])));

    let buckets = rows(Accounts::new(&chain, Query::new()).unwrap().buckets(None).unwrap());
    for width in [1000u64, 100, 10, 1] {
        let figures = |row: &Value| {
            ["lower", "upper", "script_count", "address_count", "balance"]
                .map(|name| row[name].clone())
        };
        let theirs = buckets.iter().filter(|row| row["width"] == width * 100_000_000).map(figures);
        let ours = served.rows(&format!("/api/buckets?width={width}"), 7);
        assert_eq!(ours.iter().map(figures).collect::<Vec<_>>(), theirs.collect::<Vec<_>>());
    }
    for bucket in served.rows("/api/buckets?width=1&min=0&below=1000000000", 1000) {
        let range = format!("/api/balances?min={}&below={}", bucket["lower"], bucket["upper"]);
        let inside = served.rows(&range, 100);
        assert_eq!(bucket["script_count"], inside.len());
        assert!(inside.iter().rev().is_sorted_by_key(|row| row["balance"].as_u64()));
    }
}

#[test]
fn the_resolution_follows_the_range() {
    let scene = Scene::new(&Chain::sample(1, 2));
    let served = scene.serve();
    for (seconds, by) in
        [(864_000, "minute"), (864_001, "hour"), (5_184_000, "hour"), (5_184_001, "day")]
    {
        assert_eq!(served.get(&format!("/api/series/fees?from=0&to={seconds}"))["by"], by);
    }
    served.refuses("/api/series/fees?from=0&to=864001&by=minute", 400, "by hour at the finest");
}

#[test]
fn counterparties_share_each_output_among_the_inputs_and_large_amounts_stay_exact() {
    const HUGE: u64 = (1 << 53) + 1;
    let paid = [output(300, vec![0x51]), output(100, vec![0x52]), output(HUGE, vec![0x55])];
    let coinbase = transaction([OutPoint::null()], paid);
    let spent = [0, 1].map(|index| OutPoint::new(coinbase.compute_txid(), index));
    let mut chain = Chain::sample(1, 2);
    chain.next_block().coinbase(coinbase).mine();
    chain
        .next_block()
        .transaction(transaction(spent, [output(200, vec![0x53]), output(40, vec![0x51])]))
        .mine();
    let scene = Scene::new(&chain);
    let served = scene.serve();
    let path = |script| account(Script::from_bytes(&[script]));
    let parties = |script| {
        let rows = served.rows(&format!("{}/counterparties", path(script)), 8);
        Value::from_iter(
            rows.iter().map(|row| json!([row["direction"], row["account"], row["value"]])),
        )
    };
    assert_eq!(parties(0x53), json!([["from", "script:51", 150], ["from", "script:52", 50]]));
    assert_eq!(
        parties(0x51),
        json!([["from", null, 300], ["from", "script:52", 10], ["to", "script:53", 150]])
    );

    assert_eq!(served.get(&path(0x55))["balance"], HUGE);
    assert_eq!(served.get(&(path(0x55) + "?amounts=string"))["balance"], HUGE.to_string());
    let never_paid = served.get(&path(0x56));
    assert_eq!(json!([never_paid["balance"], never_paid["first_height"]]), json!([0, null]));
}

#[test]
fn periods_that_may_lack_blocks_are_marked() {
    const DAY: u32 = 86_400;
    let mut chain = Chain::sample(1, 1);
    let start = (chain.tip().block.header.time / DAY + 1) * DAY;
    // Two blocks a day, at 06:00 and 18:00, from height 2 on.
    for half in 0..20 {
        chain.next_block().time(start + DAY / 4 + half * DAY / 2).mine();
    }
    let (home, blocks) = (tempfile::tempdir().unwrap(), chain.blocks());
    let layout = Layout { first_file: 1, ..Layout::PLAIN };
    let source = layout.write(home.path().join("blocks"), [&blocks[3..9], &blocks[13..]].concat());
    let served = Served::new(source.path(), home.path(), |dashboard| dashboard).unwrap();
    let expected = [0, 3, 5, 9].map(|day| start + day * DAY);
    assert_eq!(served.get("/api/series/blocks?by=day")["partial"], json!(expected));
}
