//! `blkdat atlas report`, on a chain whose figures can be worked out by hand.

use std::{fs, path::PathBuf, process::Command};

use blkdat_testkit::{
    Chain, Layout,
    bitcoin::{Address, Network, OutPoint, PubkeyHash, ScriptBuf, hashes::Hash},
    output, testdata, transaction,
};
use serde_json::{Value, json};
use tempfile::TempDir;

const HEADER: &str = "address,url,country,language,country_source,locale_country";

fn script(number: u8) -> ScriptBuf {
    ScriptBuf::new_p2pkh(&PubkeyHash::from_byte_array([number; 20]))
}

fn address(number: u8) -> String {
    Address::from_script(&script(number), Network::Bitcoin).unwrap().to_string()
}

/// Address 1 gets 1,000 satoshis at height 3. At height 4 it pays 700 to 2, 50 to 3, 40 to 9, which
/// is not found, 200 to itself, and a fee of 10.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        let mut chain = Chain::sample(1, 2);
        let paid = chain.next_block().pay([output(1000, script(1))]).mine();
        let coin = OutPoint::new(paid.block.txdata[1].compute_txid(), 0);
        let outputs =
            [(700, 2), (50, 3), (40, 9), (200, 1)].map(|(sum, to)| output(sum, script(to)));
        chain.next_block().transaction(transaction([coin], outputs)).mine();
        let scene = Self(tempfile::tempdir().unwrap());
        Layout::default().write(scene.path("chain"), chain.blocks());
        Layout::default().write(scene.path("partial"), &chain.blocks()[2..]);
        let rows = [
            (1, "http://a.de/1,DE,de,domain,"),
            (1, "http://a.de/2,DE,de,domain,"),
            (1, "http://a.fr/,FR,fr,domain,CA"),
            (1, "http://a.com/,,en,,"),
            (2, "http://b.na/,NA,en,domain,"),
            (3, "http://c.com/,,,,"),
            (4, "http://d.com/,BR,pt,locale,BR"),
        ];
        let rows = rows.map(|(number, rest)| format!("{},{rest}\n", address(number)));
        scene.write("hits.csv", format!("{HEADER}\n{}", rows.concat()));
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, args: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_blkdat"));
        command
            .current_dir(self.0.path())
            .args("atlas report --out out --cache-dir cache".split(' '));
        if !args.contains("--chain") {
            command.args(["--chain", "chain"]);
        }
        let output = command.args(args.split(' ')).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    fn report(&self, args: &str) -> Value {
        let (code, notes) = self.run(args);
        assert!(code == 0 && notes.contains("regtest coins"), "{notes}");
        serde_json::from_str(&self.read("out/report.json")).unwrap()
    }

    fn refuses(&self, args: &str, expected_code: i32, expected: &str) {
        let (code, notes) = self.run(args);
        assert!(code == expected_code && notes.contains(expected), "{args}: {code}, {notes}");
    }
}

fn columns(table: &Value, names: &str) -> Value {
    let row = |row: &Value| names.split(' ').map(|name| row[name].clone()).collect::<Value>();
    table.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn coins_and_flows_are_divided_to_the_satoshi() {
    let report = Scene::new().report("hits.csv");
    assert_eq!(
        columns(&report["countries"], "country balance received sent page_count"),
        json!([
            ["NA", 700, 700, 0, 1],
            ["DE", 133, 799, 666, 2],
            ["FR", 67, 401, 334, 1],
            [null, 50, 50, 0, 2],
            ["BR", 0, 0, 0, 1],
        ])
    );
    assert_eq!(
        columns(&report["languages"], "language balance"),
        json!([["en", 750], ["de", 100], [null, 50], ["fr", 50], ["pt", 0]])
    );
    assert_eq!(
        columns(&report["flows"], "from_country to_country value"),
        json!([["DE", "NA", 466], ["FR", "NA", 234], ["DE", null, 33], ["FR", null, 17]])
    );
    let spending = json!({
        "to_found": 750, "to_self": 200, "to_others": 40, "through_large_transactions": 0, "fees": 10,
    });
    assert_eq!(report["summary"]["spending"], spending);
    let world = json!([report["world"]]);
    let names = "balance balance_mean balance_median balance_largest_address";
    assert_eq!(columns(&world, names), json!([[950, 237.5, 125.0, address(2)]]));
}

#[test]
fn signals_and_the_height_can_be_chosen() {
    let report = Scene::new().report("hits.csv --country-sources locale --at-height 3");
    let expected = json!([["CA", 1000], [null, 0], ["BR", 0]]);
    assert_eq!(columns(&report["countries"], "country balance"), expected);
    assert_eq!((&report["summary"]["height"], &report["flows"]), (&json!(3), &json!([])));
}

#[test]
fn damaged_records_of_a_crawl_are_counted() {
    let (scene, crawl) = (Scene::new(), fs::read(testdata().join("crawl/sample.warc")).unwrap());
    scene.write("sound.warc", &crawl);
    scene.write("torn.warc", [&crawl, &b"no record\r\n"[..], &crawl].concat());
    let skipped = |file| scene.report(file)["summary"]["skipped_records"].clone();
    assert_eq!([skipped("sound.warc"), skipped("torn.warc")], [0, 1]);
}

#[test]
fn other_spellings_and_repeats_change_nothing() {
    let scene = Scene::new();
    let (plain, csv) = (scene.report("hits.csv"), scene.read("hits.csv"));
    let page = scene.read("out/index.html");
    let sheet = csv.replace(',', ";").replace('\n', "\r\n").replace("address", "Address");
    scene.write("sheet.CSV", format!("\u{feff}{sheet};;;;;\r\n  \r\n"));
    for (part, line) in csv.lines().rev().take(7).enumerate() {
        let cells = HEADER.split(',').zip(line.split(',')).filter(|(_, cell)| !cell.is_empty());
        scene.write(&format!("spark/part-{part}.json"), Value::from_iter(cells).to_string());
    }
    scene.write("spark/_SUCCESS", "");
    scene.write("spark/.part-0.json.crc", "crc");
    for args in ["sheet.CSV", "spark", "spark/*"] {
        assert_eq!(scene.report(args), plain, "{args}");
        assert!(scene.read("out/index.html") == page, "{args}");
    }
    let mut twice = scene.report("hits.csv spark");
    assert_eq!(twice["summary"]["repeated_hits"], 7);
    twice["summary"] = plain["summary"].clone();
    assert_eq!(twice, plain);
}

#[test]
fn lists_are_left_out_and_counted() {
    let scene = Scene::new();
    let rows =
        |count| (1..=count).map(move |n| format!("{},http://e.se/{count},SE,sv,,\n", address(n)));
    scene.write("lists.csv", format!("{HEADER}\n{}", String::from_iter(rows(20).chain(rows(21)))));
    let counts = |args| {
        columns(
            &json!([scene.report(args)["summary"]]),
            "pages addresses list_pages list_addresses",
        )
    };
    assert_eq!(counts("lists.csv"), json!([[1, 20, 1, 1]]));
    assert_eq!(counts("lists.csv --max-addresses 21"), json!([[2, 21, 0, 0]]));
    assert_eq!(counts("lists.csv --max-addresses 19"), json!([[0, 0, 2, 21]]));
    let filtered = format!("{HEADER},page_addresses\n{},http://e.se/,SE,sv,,,21.0\n", address(1));
    scene.write("filtered.csv", filtered);
    assert_eq!(counts("filtered.csv"), json!([[0, 0, 1, 1]]));
}

#[test]
fn the_page_does_not_grow_with_the_hits() {
    let scene = Scene::new();
    let size = |pages: u32| {
        let row = |n| format!("{},http://a.de/{n:0400},DE,de,,\n", address((n % 200) as u8));
        scene.write("many.csv", format!("{HEADER}\n{}", String::from_iter((0..pages).map(row))));
        scene.report("many.csv");
        scene.read("out/index.html").len()
    };
    let (few, many) = (size(600), size(6000));
    assert!(many < few + 200 && many < 400_000, "{few}, {many}");
}

#[test]
fn bad_hits_are_named() {
    let scene = Scene::new();
    let row = |rest: &str| format!("{HEADER}\n{}{rest}\n", address(1));
    for (name, contents, expected) in [
        ("a.txt", String::new(), "ends in .parquet, .csv or .jsonl"),
        ("a.parquet", "PAR1".into(), "cannot be read as Parquet"),
        ("a.jsonl", "[1]".into(), "line 1: it is not one JSON object"),
        ("a.csv", "address,url,language\n".into(), "no column is named country"),
        ("a.csv", row("x,http://a.de/,DE,de,,"), "not a Bitcoin mainnet address"),
        ("a.csv", row(",http://a.de/,Germany,de,,"), "line 2: \"Germany\" is not a country's"),
        ("a.csv", row(",http://a.de/"), "line 2: the row has 2 values under 6 names"),
    ] {
        scene.write(name, contents);
        scene.refuses(name, 1, expected);
    }
    scene.write("job/_temporary/0", "");
    scene.refuses("job", 1, "has not finished");
    scene.refuses("hits.csv absent*.csv", 1, "no such file");
    scene.refuses("hits.csv --max-addresses 0", 2, "leaves out every page");
    assert!(!scene.path("out").exists());
}

#[test]
fn only_a_whole_bitcoin_chain_is_joined() {
    let scene = Scene::new();
    scene.refuses("hits.csv --chain partial", 1, "needs the whole history");
    scene.refuses("hits.csv --network litecoin-regtest", 1, "chain is litecoin-regtest");
    scene.refuses("hits.csv --network bitcoin --magic FABFB5DA", 1, "regtest by its genesis block");
}

#[test]
fn only_an_earlier_report_is_replaced() {
    let scene = Scene::new();
    scene.write("out/index.html", "mine");
    scene.refuses("hits.csv", 1, "index.html would be replaced");
    fs::rename(scene.path("out/index.html"), scene.path("out/notes.html")).unwrap();
    let first = scene.report("hits.csv");
    scene.write("bad.csv", "");
    scene.refuses("bad.csv", 1, "no column");
    assert_eq!(serde_json::from_str::<Value>(&scene.read("out/report.json")).unwrap(), first);
    assert_eq!(fs::read_dir(scene.path("out")).unwrap().count(), 8);
    assert_eq!(scene.read("out/notes.html"), "mine");
    scene.write("out/report.json", r#"{"format": "blkdat-atlas-report", "version": 2}"#);
    scene.refuses("hits.csv", 1, "a newer blkdat wrote it");
}

#[test]
fn each_page_is_quoted_with_its_own_text_in_any_order_of_the_hits() {
    let scene = Scene::new();
    let long = "é".repeat(300);
    let mut rows = [(1, "a", "first"), (1, "a", "again"), (2, "b", &long), (3, "c", "third")]
        .map(|(n, page, text)| format!("{},http://{page}.de/,DE,de,{text}\n", address(n)));
    let pages = [(); 2].map(|()| {
        rows.reverse();
        scene.write(
            "quoted.csv",
            format!("address,url,country,language,context\n{}", rows.concat()),
        );
        scene.report("quoted.csv");
        scene.read("out/index.html")
    });
    assert!(pages[0] == pages[1]);
    for (page, text) in [("b", &long[..480]), ("c", "third")] {
        let row =
            format!(r#"//{page}.de/","method":null,"country_source":null,"context":"{text}""#);
        assert!(pages[0].contains(&row), "{page}");
    }
}
