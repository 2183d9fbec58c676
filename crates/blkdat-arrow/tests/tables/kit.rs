//! The tables of generated chains, against rust-bitcoin's view of the same blocks.

use blkdat::{Hashes, Options, Split};
use blkdat_arrow::{Error, Projection, Table, build_batches};
use blkdat_testkit::{
    Chain, Coin, Layout, MinedBlock,
    bitcoin::{Address, Network, Script, Transaction, hashes::Hash},
};
use serde_json::{Value, json};

use crate::rows::*;

fn address(script: &Script) -> Option<String> {
    Some(Address::from_script(script, Network::Regtest).ok()?.to_string())
}

fn inputs(tx: &Transaction, coins: &[Coin]) -> Vec<Value> {
    let rows = tx.input.iter().enumerate().map(|(index, input)| {
        let coin = coins.get(index);
        let spent = coin.map(|_| input.previous_output);
        json!({
            "input_index": index,
            "spent_txid": spent.map(|spent| spent.txid.to_string()),
            "spent_output_index": spent.map(|spent| spent.vout),
            "script_sig": hex(&input.script_sig),
            "sequence": input.sequence.0,
            "witness": input.witness.iter().map(hex).collect::<Value>(),
            "spent_height": coin.map(|coin| coin.height),
            "value": coin.map(|coin| coin.output.value.to_sat()),
            "script_pubkey": coin.map(|coin| hex(&coin.output.script_pubkey)),
            "address": coin.and_then(|coin| address(&coin.output.script_pubkey)),
        })
    });
    rows.collect()
}

fn outputs(tx: &Transaction) -> Vec<Value> {
    let rows = tx.output.iter().enumerate().map(|(index, output)| {
        json!({
            "output_index": index,
            "value": output.value.to_sat(),
            "script_pubkey": hex(&output.script_pubkey),
            "address": address(&output.script_pubkey),
        })
    });
    rows.collect()
}

fn transaction(tx: &Transaction, coins: &[Coin]) -> Value {
    let spent: u64 = coins.iter().map(|coin| coin.output.value.to_sat()).sum();
    let paid: u64 = tx.output.iter().map(|output| output.value.to_sat()).sum();
    json!({
        "wtxid": tx.compute_wtxid().to_string(),
        "version": tx.version.0,
        "lock_time": tx.lock_time.to_consensus_u32(),
        "size": tx.total_size(),
        "vsize": tx.vsize(),
        "weight": tx.weight().to_wu(),
        "is_coinbase": tx.is_coinbase(),
        "input_count": tx.input.len(),
        "output_count": tx.output.len(),
        "input_value": spent,
        "output_value": paid,
        "fee": spent.saturating_sub(paid),
    })
}

/// The rows of `transactions`, `inputs` or `outputs`.
fn expected(blocks: &[MinedBlock], table: Table) -> Vec<Value> {
    let mut all = Vec::new();
    for block in blocks {
        for (index, tx) in block.block.txdata.iter().enumerate() {
            let coins = index.checked_sub(1).map_or(&[][..], |at| &block.spent[at]);
            let rows = match table {
                Table::Inputs => inputs(tx, coins),
                Table::Outputs => outputs(tx),
                _ => vec![transaction(tx, coins)],
            };
            for mut row in rows {
                row["height"] = block.height.into();
                row["block_hash"] = block.hash().to_string().into();
                row["time"] = block.block.header.time.into();
                row["tx_index"] = index.into();
                row["txid"] = tx.compute_txid().to_string().into();
                all.push(row);
            }
        }
    }
    all
}

/// With a block of several chunks of rows.
fn sample() -> Chain {
    let mut mined = Chain::sample(7, 40);
    mined.mine_spends(700);
    mined.mine_empty(2);
    mined
}

#[test]
fn rows_equal_rust_bitcoins_with_and_without_undo_files() {
    let mined = sample();
    for undo_files in [true, false] {
        let folder = Folder::new();
        let layout =
            Layout { undo_files, max_file_size: 20_000, shuffle_window: 8, ..Layout::default() };
        let dir = folder.write(layout, mined.blocks());
        let chain = folder.open(dir.path(), Options::new().split_size(5_000).threads(3));
        for table in [Table::Transactions, Table::Inputs, Table::Outputs] {
            let expected = expected(mined.blocks(), table);
            assert_rows(&read_defaults(&chain, table), &expected, table.name());
        }
    }
}

#[test]
fn blocks_and_raw_blocks_are_those_that_were_written() {
    let (mined, folder) = (sample(), Folder::new());
    let layout = Layout { max_file_size: 20_000, shuffle_window: 8, ..Layout::default() };
    let dir = folder.write(layout, mined.blocks());
    let chain = folder.open(dir.path(), Options::new());
    let each = |row: &dyn Fn(&MinedBlock) -> Value| Vec::from_iter(mined.blocks().iter().map(row));

    let blocks = each(&|mined| {
        let (block, header) = (&mined.block, mined.block.header);
        let transactions = expected(std::slice::from_ref(mined), Table::Transactions);
        let sum = |name| transactions.iter().map(|tx| tx[name].as_u64().unwrap()).sum::<u64>();
        json!({
            "block_hash": mined.hash().to_string(),
            "previous_block_hash": header.prev_blockhash.to_string(),
            "merkle_root": header.merkle_root.to_string(),
            "version": header.version.to_consensus(),
            "bits": header.bits.to_consensus(),
            "nonce": header.nonce,
            "chainwork": format!("{:064x}", 2 * (mined.height + 1)),
            "size": block.total_size(),
            "weight": block.weight().to_wu(),
            "transaction_count": block.txdata.len(),
            "input_count": sum("input_count"),
            "output_count": sum("output_count"),
            "output_value": sum("output_value"),
            "fees": sum("fee"),
            "subsidy": 5_000_000_000u64,
        })
    });
    assert_rows(&read_defaults(&chain, Table::Blocks), &blocks, "blocks");

    let raw = each(&|mined| {
        let place = &dir.record(mined).block;
        let (file, data) = (place.path.to_str(), hex(mined.bytes()));
        json!({"file": file, "offset": place.offset, "magic": "FABFB5DA", "data": data})
    });
    assert_rows(&read_defaults(&chain, Table::RawBlocks), &raw, "raw_blocks");

    let keys = each(&|mined| {
        let header = mined.block.header;
        let parts = [header.merkle_root.to_byte_array(), header.prev_blockhash.to_byte_array()];
        json!({"key": hex(parts.concat())})
    });
    assert_eq!(read(&chain, Table::Blocks, "key"), keys);
    assert_eq!(read(&chain, Table::RawBlocks, "key"), keys);
    let transactions = mined.blocks().iter().flat_map(|mined| &mined.block.txdata);
    let keys: Value = transactions.map(|tx| hex(tx.compute_txid())).collect();
    assert_eq!(column(&read(&chain, Table::Transactions, "key"), "key"), keys);
}

#[test]
fn nested_columns_hold_the_rows_of_the_flat_tables() {
    let folder = Folder::new();
    let chain = folder.chain_of(sample().blocks(), Options::new());
    let unnest = |rows: &[Value], name: &str, count: &str| -> Vec<Value> {
        let lists = rows.iter().map(|row| (row[name].as_array().unwrap(), &row[count]));
        let lists = lists.inspect(|(list, count)| assert_eq!(**count, list.len()));
        lists.flat_map(|(list, _)| list.clone()).collect()
    };

    let blocks = read(&chain, Table::Blocks, "transactions,transaction_count");
    let transactions = unnest(&blocks, "transactions", "transaction_count");
    let columns = "tx_index,txid,wtxid,version,lock_time,size,vsize,weight,is_coinbase,input_count,\
        output_count,input_value,output_value,fee,inputs,outputs";
    assert_eq!(transactions, read(&chain, Table::Transactions, columns));

    let columns = "input_index,spent_txid,spent_output_index,script_sig,sequence,witness,\
        spent_height,value,script_pubkey,script_type,address";
    assert_eq!(
        unnest(&transactions, "inputs", "input_count"),
        read(&chain, Table::Inputs, columns)
    );

    let columns = "output_index,value,script_pubkey,script_type,address";
    let outputs = unnest(&transactions, "outputs", "output_count");
    assert_eq!(outputs, read(&chain, Table::Outputs, columns));
}

#[test]
fn each_column_alone_equals_itself_among_all() {
    let folder = Folder::new();
    let chain = folder.chain_of(Chain::sample(3, 12).blocks(), Options::new());
    for table in Table::ALL {
        let names: Vec<_> = table.columns().iter().map(|column| column.name()).collect();
        let all = read(&chain, table, &names.join(","));
        for name in names {
            assert_eq!(column(&read(&chain, table, name), name), column(&all, name), "{name}");
        }
    }
}

#[test]
fn binary_hashes_are_in_displayed_order() {
    let folder = Folder::new();
    let dir = folder.write(Layout::default(), Chain::sample(3, 12).blocks());
    let open = |hashes| folder.open(dir.path(), Options::new().hashes(hashes));
    let (text, binary) = (open(Hashes::Hex), open(Hashes::Binary));
    let schema = projection(&binary, Table::Inputs, "block_hash,txid,spent_txid").schema();
    assert!(schema.fields().iter().all(|field| field.data_type().is_binary()));
    for table in Table::ALL {
        assert_eq!(read_defaults(&binary, table), read_defaults(&text, table));
    }
}

#[test]
fn one_pass_builds_what_separate_reads_do() {
    let (mined, folder) = (sample(), Folder::new());
    let chain = folder.chain_of(mined.blocks(), Options::new().split_size(9_000));
    let projections = Table::ALL.map(|table| Projection::new(table, None, &chain).unwrap());
    let (mut built, mut blocks) = (Table::ALL.map(|_| Vec::new()), 0);
    for split in chain.with_undo().unwrap().splits() {
        let sink = |table: usize, batch| {
            built[table].push(batch);
            Ok(())
        };
        blocks += build_batches(&projections, &split, sink).unwrap().blocks;
    }
    assert_eq!(blocks, mined.totals().blocks);
    for (table, batches) in Table::ALL.into_iter().zip(built) {
        assert_eq!(rows(&batches), read_defaults(&chain, table));
    }
}

#[test]
fn all_blocks_adds_stale_and_repeated_blocks_and_marks_them() {
    let (mut mined, folder) = (Chain::sample(5, 3), Folder::new());
    let stale = mined.clone().mine_spends(2).clone();
    mined.mine_empty(2);
    let mut dir = folder.write(Layout::default(), mined.blocks());
    dir.append([stale.unconnected(), mined.block(1).unconnected()]);
    let chain = folder.open(dir.path(), Options::new().all_blocks(true));

    let blocks = read_defaults(&chain, Table::Blocks);
    assert_eq!(column(&blocks, "height"), json!([0, 1, 2, 3, 4, 5, 4, 1]));
    let marks = json!([true, true, true, true, true, true, false, false]);
    assert_eq!(column(&blocks, "in_best_chain"), marks);
    let mut inputs = read_defaults(&chain, Table::Inputs);
    inputs.retain(|input| input["in_best_chain"] == false);
    let left_out = [stale, mined.block(1).clone()];
    assert_rows(&inputs, &expected(&left_out, Table::Inputs), "stale inputs");
}

#[test]
fn outputs_from_outside_the_source_are_null_and_counted() {
    let (mined, folder) = (sample(), Folder::new());
    let kept = &mined.blocks()[20..];
    let dir = folder.write(Layout { undo_files: false, ..Layout::default() }, kept);
    let chain = folder.open(dir.path(), Options::new().split_size(5_000));
    let is_outside = |coin: &&Coin| coin.height < 20;
    let outside = kept.iter().flat_map(|block| block.spent.iter().flatten()).filter(is_outside);
    let outside = outside.count() as u64;
    assert!(outside > 0);

    let mut reader = projection(&chain, Table::Inputs, "value").read(&chain).unwrap();
    let nulls: usize = reader.by_ref().map(|batch| batch.unwrap().column(0).null_count()).sum();
    assert_eq!(nulls as u64, outside + kept.len() as u64);
    assert_eq!(reader.stats().unknown_spent_outputs, outside);
    assert_eq!(reader.stats().blocks, kept.len() as u64);

    for (row, block) in read(&chain, Table::Blocks, "fees").iter().zip(kept) {
        assert_eq!(
            row["fees"].is_null(),
            block.spent.iter().flatten().any(|coin| is_outside(&coin))
        );
    }
}

#[test]
fn a_split_without_undo_refuses_spent_outputs() {
    let (mined, folder) = (Chain::sample(3, 12), Folder::new());
    let dir = folder.write(Layout { undo_files: false, ..Layout::default() }, mined.blocks());
    let chain = folder.open(dir.path(), Options::new());
    let derived = blkdat_spill::with_spent_outputs(&chain).unwrap().splits().next().unwrap();
    let sent = Split::from_bytes(&derived.to_bytes()).unwrap();

    let wanted = projection(&chain, Table::Transactions, "txid,fee,inputs");
    wanted.check(&derived).unwrap();
    let mut reader = wanted.read_split(&sent);
    let error = Error::from(reader.next().unwrap().unwrap_err());
    assert!(matches!(&error, Error::NoSpentOutputs { columns, .. } if columns == "fee, inputs"));
    assert!(reader.next().is_none());

    let rest = rows(&batches(wanted.without_spent_outputs().read_split(&sent)));
    assert_eq!(rest.len() as u64, mined.totals().transactions);
    let keys = |row: &Value| Vec::from_iter(row.as_object().unwrap().keys().cloned());
    assert_eq!(keys(&rest[0]), names("txid,inputs"));
    let fields = "input_index,spent_txid,spent_output_index,script_sig,sequence,witness";
    assert_eq!(keys(&rest[0]["inputs"][0]), names(fields));
}
