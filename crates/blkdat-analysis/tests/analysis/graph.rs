use std::{collections::BTreeMap, fs};

use blkdat::Progress;
use blkdat_analysis::{AddressList, Graph, GraphTool, Result};
use blkdat_testkit::{
    Chain,
    bitcoin::{OutPoint, TxOut, Txid},
    output, transaction,
};

use crate::accounts::{Source, address_of, cells, rows};

fn sorted(reader: Result<blkdat_analysis::AnalysisReader>, columns: &str) -> Vec<String> {
    let mut rows = rows(reader, columns);
    rows.sort();
    rows
}

/// Block 1 mines `coins`, and block 2 spends them all to `outputs` in the transaction given back.
fn spending(coins: Vec<TxOut>, outputs: Vec<TxOut>) -> (Chain, Txid) {
    let mut chain = Chain::new(1);
    let funding = transaction([OutPoint::null()], coins);
    let txid = funding.compute_txid();
    let spend =
        transaction((0..funding.output.len() as u32).map(|vout| OutPoint { txid, vout }), outputs);
    chain.next_block().coinbase(funding).mine();
    let (txid, nothing) =
        (spend.compute_txid(), transaction([OutPoint::null()], [output(0, vec![0x6a])]));
    chain.next_block().coinbase(nothing).transaction(spend).mine();
    (chain, txid)
}

/// 51 brings 600 and 52 brings 300; 52 gets 100 back, 53 gets 700, 90 are burnt and 10 are the fee.
fn small_payment() -> (Chain, Txid) {
    let outputs =
        |list: &[(u64, u8)]| list.iter().map(|&(value, op)| output(value, vec![op])).collect();
    spending(
        outputs(&[(500, 0x51), (300, 0x52), (100, 0x51)]),
        outputs(&[(700, 0x53), (100, 0x52), (90, 0x6a)]),
    )
}

#[test]
fn senders_pay_receivers_and_the_fee_in_proportion() {
    let (chain, _) = small_payment();
    for source in [Source::new(chain.blocks()), Source::without_undo(chain.blocks())] {
        let edges = sorted(Graph::new().edges(&source.chain()), "src dst value transaction_count");
        let expected = ["51 52 66", "51 53 467", "51 6a 60", "52 52 34", "52 53 233", "52 6a 30"];
        let expected =
            expected.map(|edge| format!("script:{} 1", edge.replacen(' ', " script:", 1)));
        assert_eq!(edges, expected);
        assert_eq!(
            sorted(
                Graph::new().vertices(&source.chain()),
                "id mined received sent fees transaction_count"
            ),
            [
                "script:51 600 0 593 7 2",
                "script:52 300 100 297 3 2",
                "script:53 0 700 0 0 1",
                "script:6a 0 90 0 0 1"
            ]
        );
    }
}

#[test]
fn a_large_transaction_is_a_vertex_with_one_edge_for_each_party() {
    let outputs = |value, tag| {
        (0..2_000u16).map(|n| output(value, [&[tag][..], &n.to_le_bytes()].concat())).collect()
    };
    let (chain, txid) = spending(outputs(1_000, 0x51), outputs(999, 0x52));
    let source = Source::new(chain.blocks());
    let edges = rows(Graph::new().per_transaction(true).edges(&source.chain()), "src dst value");
    assert_eq!(edges.len(), 4_000);
    assert_eq!(edges[0], format!("script:510000 tx:{txid} 1000"));
    let vertices = sorted(Graph::new().vertices(&source.chain()), "id kind received sent fees");
    assert_eq!(vertices[4_000], format!("tx:{txid} transaction 2000000 1998000 2000"));
}

#[test]
fn unknown_senders_are_not_invented() {
    let (chain, txid) = small_payment();
    let source = Source::without_undo(&chain.blocks()[2..]);
    let edges = sorted(Graph::new().edges(&source.chain()), "src dst value");
    assert_eq!(edges, ["52 100", "53 700", "6a 90"].map(|rest| format!("tx:{txid} script:{rest}")));
    let vertices = sorted(Graph::new().vertices(&source.chain()), "kind received sent fees");
    assert_eq!(vertices[3], "transaction 0 890 null");
    let write = |out: &std::path::Path| {
        Graph::new().write(&source.chain(), out, GraphTool::default(), None)
    };
    assert!(write(&source.path().join("graph")).unwrap_err().is_usage(), "it is inside the source");
    let summary = write(tempfile::tempdir().unwrap().path()).unwrap();
    assert_eq!((summary.vertices, summary.edges, summary.unknown_spent_outputs), (4, 3, 3));
}

#[test]
fn the_edges_and_the_vertices_sums_give_every_balance() {
    let chain = Chain::sample(3, 120);
    let source = Source::new(chain.blocks());
    let graph = Graph::new().max_pairs(8);
    let mut balances = BTreeMap::<String, i128>::new();
    for row in rows(graph.vertices(&source.chain()), "id mined fees") {
        let [id, mined, fees] = cells(&row);
        let net = mined.parse::<i128>().unwrap() - fees.parse::<i128>().unwrap();
        assert_eq!(balances.insert(id.into(), net), None);
    }
    let edges = rows(graph.edges(&source.chain()), "src dst value");
    for [from, to, value] in edges.iter().map(|row| cells(row)) {
        *balances.get_mut(from).unwrap() -= value.parse::<i128>().unwrap();
        *balances.get_mut(to).unwrap() += value.parse::<i128>().unwrap();
    }
    for (script, sums) in chain.balances() {
        let id = address_of(&script).unwrap_or_else(|| format!("script:{script:x}"));
        assert_eq!(balances.remove(&id).map(|sum| sum.to_string()), Some(sums.balance.to_string()));
    }
    assert!(balances.keys().any(|id| id.starts_with("tx:")));
    assert!(balances.iter().all(|(id, &left)| left == 0 || id.starts_with("script:6a")));

    let roomy = source.options().memory_limit(1 << 28).threads(1).open([source.path()]).unwrap();
    assert_eq!(rows(graph.edges(&roomy), "src dst value"), edges);
}

#[test]
fn a_list_keeps_the_same_edges_as_the_whole_graph_has_for_it() {
    let source = Source::new(Chain::sample(3, 60).blocks());
    let all = rows(Graph::new().edges(&source.chain()), "src dst value");
    let address = all.iter().map(|row| cells::<3>(row)[0]).find(|id| !id.contains(':')).unwrap();
    let graph =
        Graph::new().addresses(AddressList::parse([address], blkdat::Network::Regtest).unwrap());
    let touching: Vec<_> = all.iter().filter(|row| row.contains(address)).cloned().collect();
    assert_eq!(rows(graph.edges(&source.chain()), "src dst value"), touching);
}

#[test]
fn each_tool_gets_its_own_headers() {
    let source = Source::new(small_payment().0.blocks());
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("graph");
    for (tool, vertices, edges) in [
        (GraphTool::Gephi, "Id,kind,", "Source,Target,value,height,time,txid\n"),
        (
            GraphTool::Neo4j,
            "id:ID,kind,",
            ":START_ID,:END_ID,value:long,height:long,time:datetime,txid\n",
        ),
    ] {
        Graph::new().per_transaction(true).write(&source.chain(), &out, tool, None).unwrap();
        assert!(fs::read_to_string(out.join("vertices.csv")).unwrap().starts_with(vertices));
        assert!(fs::read_to_string(out.join("edges.csv")).unwrap().starts_with(edges));
    }
}

#[test]
fn a_failed_job_leaves_the_directory_as_it_was() {
    let (chain, folder) = (small_payment().0, tempfile::tempdir().unwrap());
    let (blocks, out) = (folder.path().join("blocks"), folder.path().join("graph"));
    let dir = blkdat_testkit::Layout::default().write(&blocks, chain.blocks());
    let open =
        || blkdat::Options::new().cache_dir(folder.path().join("cache")).open([&blocks]).unwrap();
    let write =
        |chain| Graph::new().per_transaction(true).write(&chain, &out, GraphTool::Gephi, None);

    let cancelled = Progress::default();
    cancelled.cancel();
    assert_eq!(write(open().with_progress(cancelled)).unwrap_err().to_string(), "cancelled");
    assert!(!out.exists());

    // Only the edges need txids, so this fails after the vertices were written.
    let record = &dir.record(chain.tip()).block;
    record.overwrite(record.length - 4, b"ruin");
    fs::create_dir(&out).unwrap();
    fs::write(out.join("vertices.csv"), "earlier").unwrap();
    assert!(write(open()).unwrap_err().to_string().contains("merkle root"));
    assert_eq!(fs::read_dir(&out).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(out.join("vertices.csv")).unwrap(), "earlier");
}
