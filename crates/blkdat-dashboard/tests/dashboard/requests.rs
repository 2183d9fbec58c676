//! Every endpoint, wrong requests, hostile text, and the pages' headers.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
};

use blkdat_analysis::Prices;
use blkdat_live::Follow;
use blkdat_testkit::{Chain, output, testdata};
use serde_json::json;

use crate::{
    description::{DESCRIPTION, check, operation},
    kit::{Scene, Served},
};

#[test]
fn every_described_endpoint_answers_in_every_described_form() {
    let cache = tempfile::tempdir().unwrap();
    // A node that never answers.
    let (node, cookie) = (TcpListener::bind("127.0.0.1:0").unwrap(), cache.path().join("cookie"));
    fs::write(&cookie, "user:password").unwrap();
    let follow = Follow::new(format!("http://{}", node.local_addr().unwrap())).cookie(cookie);
    let prices = vec![testdata().join("prices")];
    let served =
        Served::new(&testdata(), cache.path(), |d| d.prices(prices, Prices::new).node(follow));
    let served = served.unwrap();

    let txid = served.get("/api/block/300/transactions")["rows"][1]["txid"].clone();
    let address = served.get("/api/balances")["rows"][0]["account"].clone();
    let (txid, address) = (txid.as_str().unwrap(), address.as_str().unwrap());
    for template in
        DESCRIPTION["paths"].as_object().unwrap().keys().filter(|path| *path != "/api/events")
    {
        let path = template.replace("{metric}", "fees").replace("{block}", "300");
        let path = path.replace("{txid}", txid).replace("{address}", address);
        let path = path.replace("search", "search?q=1");
        let answer = served.get(&path);
        if operation(&path)["responses"]["200"]["content"].get("text/csv").is_some() {
            let mut download = served.request(&format!("{path}?format=csv"), &[]);
            assert!(
                download.headers()["content-disposition"].as_bytes().starts_with(b"attachment")
            );
            let text = download.body_mut().read_to_string().unwrap();
            let least = answer["rows"].as_array().map_or(1, Vec::len);
            assert!(text.lines().count() > least && text.contains(','), "{path}: {text}");
        }
    }
    assert_eq!(served.get("/api/live")["node"]["connected"], false);

    let events = served.request("/api/events?amounts=string", &[]).into_body().into_reader();
    let mut lines = BufReader::new(events).lines().map(Result::unwrap);
    let described = &operation("/api/events")["responses"]["200"]["content"]["text/event-stream"];
    for name in ["tip", "snapshot", "tick"] {
        assert_eq!(lines.find(|line| line.starts_with("event")).unwrap(), format!("event: {name}"));
        let data = serde_json::from_str(&lines.next().unwrap()["data: ".len()..]).unwrap();
        check(&described["x-events"][name], &data).unwrap();
    }

    let hash = served.get("/api/block/300")["block_hash"].clone();
    for (text, kind, id) in [
        ("+300+", "block", "300"),
        (hash.as_str().unwrap(), "block", "300"),
        (&txid.to_uppercase(), "transaction", txid),
        (address, "address", address),
    ] {
        assert_eq!(
            served.get(&format!("/api/search?q={text}"))["matches"],
            json!([{"kind": kind, "id": id}])
        );
    }
    for text in ["401", "nonsense", &"1".repeat(63), &"0".repeat(64)] {
        let answer = served.get(&format!("/api/search?q={text}"));
        assert!(answer["matches"] == json!([]) && answer["message"].is_string(), "{answer}");
    }
}

#[test]
fn wrong_requests_are_told_why() {
    let scene = Scene::new(&Chain::sample(1, 3));
    let served = scene.serve();
    for (path, status, reason) in [
        ("blocks?limit=0", 400, "from 1 to 1000"),
        ("blocks?limit=1001", 400, "from 1 to 1000"),
        ("blocks?limit=10001&format=csv", 400, "from 1 to 10000"),
        ("blocks?offset=-1", 400, "offset must be a whole number"),
        ("blocks?limit=1&limit=2", 400, "given twice"),
        ("blocks?limt=1", 400, "unknown parameter"),
        ("blocks?format=xml", 400, "one of json, csv"),
        ("block/x", 400, "height"),
        ("block/4", 404, "heights 0-3"),
        ("transaction/%ff", 400, "64 hex digits"),
        ("address/1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa", 400, "not an address of regtest"),
        ("address/script%3A5", 400, "not hex"),
        ("address/script:6a", 400, "cannot be spent"),
        ("series/price", 400, "the metrics are"),
        ("series/fees?from=2&to=1", 400, "from is after to"),
        ("buckets?width=5", 400, "one of 1000"),
        ("buckets?min=1", 400, "multiples"),
        ("balances?min=2&below=1", 400, "min is above below"),
        ("balances?cursor=00", 400, "cursor"),
        ("search?q=", 400, "q must be"),
        ("prices", 404, "--prices"),
        ("live", 404, "--rpc"),
        ("nothing", 404, "no such endpoint"),
    ] {
        served.refuses(&format!("/api/{path}"), status, reason);
    }
    for empty in
        ["blocks?offset=4294967295", "balances?below=0", "address/script:/history?offset=999"]
    {
        assert_eq!(served.get(&format!("/api/{empty}"))["rows"], json!([]));
    }
}

#[test]
fn hostile_text_stays_text() {
    let text = "=cmd|\"</script>\"\n";
    let script = [&[0x6a, text.len() as u8 + 1], text.as_bytes(), &[0xff]].concat();
    let mut chain = Chain::sample(1, 2);
    let txid = chain.next_block().pay([output(0, script)]).mine().block.txdata[1].compute_txid();
    let scene = Scene::new(&chain);
    let served = scene.serve();
    let path = format!("/api/transaction/{txid}/outputs");
    assert_eq!(served.get(&path)["rows"][0]["text"], format!("{text}\u{fffd}"));
    let (_, download) = served.text(&format!("{path}?format=csv"));
    assert!(download.contains(",\"'=cmd|\"\"</script>\"\"\n\u{fffd}\","), "{download}");
}

#[test]
fn only_known_hosts_are_answered_and_always_with_a_policy() {
    let scene = Scene::new(&Chain::sample(1, 1));
    let home = scene.home.path();
    fs::write(home.join("index.html"), "the atlas").unwrap();
    let served = Served::new(scene.source.path(), home, |dashboard| {
        dashboard
            .allowed_hosts(vec!["node.example".into(), "b.example:8".into()])
            .atlas(home.to_owned())
    });
    let served = served.unwrap();
    let allowed =
        ["localhost:1", "[::1]:80", "Node.Example", "b.example:8"].map(|host| (host, 200));
    let refused = ["other.example", "localhost.example", "127.0.0.1.example", "a@localhost"];
    for (host, status) in allowed.into_iter().chain(refused.map(|host| (host, 403))) {
        assert_eq!(served.request("/api/status", &[("host", host)]).status(), status, "{host}");
    }

    let header =
        |path, name| served.request(path, &[]).headers()[name].to_str().unwrap().to_owned();
    let (_, index) = served.text("/");
    for (path, status) in [("/block/1", 200), ("/nothing", 404), ("/static/../Cargo.toml", 404)] {
        assert_eq!(served.text(path), (status, index.clone()));
        let policy = header(path, "content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    }
    assert_eq!(served.request("/", &[("if-none-match", &header("/", "etag"))]).status(), 304);
    assert_eq!(served.text("/atlas").1, "the atlas");
    assert!(header("/atlas", "content-security-policy").contains("sandbox allow-scripts"));
}
