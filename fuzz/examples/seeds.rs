//! Writes the inputs that each target starts from into `corpus/`.

#[path = "../../crates/blkdat/tests/core/views/foreign.rs"]
mod foreign;

use std::{fs, path::Path};

use bitcoin::{Address, Network, consensus::serialize};
use blkdat_fuzz::{
    story::{POOL, step},
    warc::{gzip, record},
};
use blkdat_testkit::{Chain, REGTEST_MAGIC, frame, undo_record};

const PRICES: [&str; 7] = [
    "1600000276,10366.04,0.032593\n1600000518,10350.31,0.34202939\n",
    "\u{feff}Bitcoin prices\n\nDate;Close (EUR);Volume BTC\n31.01.2024;\"39.412,5\";1,5\nTotal\n",
    "date\ttime\tprice\tcurrency\tamount\n1/2/24\t2:00 PM\t$1,234\tUSD\t2\n1/31/24\t14:00\t1.5\tEUR\t0\n",
    "timestamp,PriceUSD,PriceEUR\r\n2024-01-31T15:00:00.5+01:00,1e3,\r\n1706709600000,2,3\r\n",
    "Date,Open,High,Low,Close,Volume (USD)\n\"Jan 31, 2024\",1,2,1,\"42,582.61\",7\n",
    "snapped_at|rate|qty\n2024/01/31 14:00 UTC|1'234.50|1e300\n31-Jan-24|€5|0.125\n",
    "20240131,5\n01-02-2024,6\n13-02-2024,7\n",
];

fn main() {
    let chain = Chain::sample(7, 30);
    let transactions = || chain.blocks().iter().flat_map(|mined| &mined.block.txdata);
    let outputs = || transactions().flat_map(|tx| &tx.output).map(|output| &output.script_pubkey);
    let inputs = transactions().flat_map(|tx| &tx.input).map(|input| &input.script_sig);
    let addresses = |network| {
        outputs()
            .filter_map(move |script| Some(Address::from_script(script, network).ok()?.to_string()))
    };

    write("block", chain.blocks().iter().map(|mined| mined.bytes()).chain(foreign::samples()));
    write("transaction", transactions().map(serialize));
    write("script", outputs().chain(inputs).map(|script| script.to_bytes()));
    write(
        "address",
        [Network::Bitcoin, Network::Testnet, Network::Regtest].into_iter().flat_map(addresses),
    );
    write(
        "undo",
        chain.blocks().iter().map(|mined| {
            let record = undo_record(REGTEST_MAGIC, mined);
            record[8..record.len() - 32].to_vec()
        }),
    );
    write("records", stories());
    let announced = [&b"C"[..], b"A\x07\0\0\0\0\0\0\0"].map(|news| {
        let size = [32 + news.len() as u8];
        [&b"\x01\x08sequence\x01"[..], &size, &[5; 32], news, b"\0\x04\x09\0\0\0"].concat()
    });
    write("zmq", announced);
    write("crawl", addresses(Network::Bitcoin).take(6).flat_map(|address| crawls(&address)));
    write("prices", PRICES);
    write(
        "address_list",
        addresses(Network::Bitcoin).take(20).map(|address| {
            format!("Wallets\r\nname,address\r\n# old\r\nfirst,\"{address}\",1.5\r\nTotal,1.5\r\n")
        }),
    );
}

/// Each step amid a chain, and blocks that the fuzzer can change, under each set of switches.
fn stories() -> Vec<Vec<u8>> {
    let appended = |record: &[u8]| {
        [&[step::APPEND, 0][..], &(record.len() as u16).to_le_bytes(), record].concat()
    };
    let merge_mined = frame(blkdat::Network::Namecoin.magic().0, &foreign::merge_mined().2);
    let amid =
        |step| vec![step::STORE, 0, 9, step, 10, 200, 0, step::NEXT_FILE, step::STORE, 12, 15];
    let steps = (0..=step::LOSE_FILE).map(amid);
    let steps = steps.chain([appended(&POOL[2].record), appended(&merge_mined)]);
    let switched =
        |steps: Vec<u8>| [0, 3, 7, 14, 22].map(|switches| [&[switches, 30], &steps[..]].concat());
    steps.flat_map(switched).collect()
}

/// A page that spells an address in many ways, as each kind of input.
fn crawls(address: &str) -> Vec<Vec<u8>> {
    let (first, (head, tail)) = (address.as_bytes()[0], address[1..].split_at(9));
    let response = |coding: &str, body: &[u8]| {
        let head = format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{coding}\r\n\r\n");
        [head.as_bytes(), body].concat()
    };
    let pages = [
        format!(
            "<html lang=de-AT><meta charset=shift_jis><a href='bitcoin:{address}?a=1'>Spende</a>"
        ),
        format!(
            "<p>&#{first};{head}<wbr>&shy;<b>{tail}</b><!-- %3A --> <img src=';base64,R0lGOD'>"
        ),
        format!("<script>a=\"\\u0020{address}\"</script> {address} %{first:x}{head}\u{200b}{tail}"),
    ];
    let inputs = |page: String| {
        let chunks = format!("{:x}\r\n{page}\r\n0\r\n\r\n", page.len());
        let chunked = response("Transfer-Encoding: chunked", chunks.as_bytes());
        let zipped = response("Content-Encoding: gzip", &gzip(page.as_bytes()));
        let stored = record("application/http", &chunked);
        [
            (0, stored.repeat(2)),
            (0, gzip(&stored).repeat(2)),
            (1, chunked),
            (1, zipped),
            (2, page.clone().into()),
            (3, page.into()),
        ]
    };
    pages.into_iter().flat_map(inputs).map(|(kind, bytes)| [vec![kind], bytes].concat()).collect()
}

fn write(target: &str, inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    for (index, input) in inputs.into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), input).unwrap();
    }
}
