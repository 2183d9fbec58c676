//! Where batches end, and how a stream does.

use arrow_array::{RecordBatch, cast::AsArray, types::Int32Type};
use blkdat::{Damage, IntegrityError, Options};
use blkdat_arrow::{Error, Table, build_batches};
use blkdat_testkit::{Chain, Layout, bitcoin::Witness, output, transaction};

use crate::rows::*;

/// The bound, and room for the chunk of rows that crosses it.
const MOST_BYTES: usize = 20 << 20;

fn assert_bounded(batches: &[RecordBatch]) {
    let sizes: Vec<_> = batches.iter().map(RecordBatch::get_array_memory_size).collect();
    assert!(sizes.len() > 1 && sizes.iter().all(|&size| size <= MOST_BYTES), "{sizes:?}");
    assert!(batches.iter().all(|batch| batch.num_rows() > 0));
}

fn integers(batches: &[RecordBatch], name: &str) -> Vec<i32> {
    let arrays = batches.iter().map(|batch| batch[name].as_primitive::<Int32Type>());
    arrays.flat_map(|array| array.values().to_vec()).collect()
}

#[test]
fn the_outputs_of_one_block_span_batches() {
    let (mut mined, folder) = (Chain::sample(1, 3), Folder::new());
    mined.next_block().pay(vec![output(0, Vec::new()); 250_000]).spends(2).mine();
    mined.mine_spends(1);
    let chain = folder.chain_of(mined.blocks(), Options::new());
    let outputs = projection(&chain, Table::Outputs, "block_hash,txid,script_type,output_index");
    let transactions = mined.blocks().iter().flat_map(|mined| &mined.block.txdata);
    let expected: Vec<_> = transactions.flat_map(|tx| 0..tx.output.len() as i32).collect();

    let mut reader = outputs.read(&chain).unwrap();
    let whole: Vec<_> = reader.by_ref().map(Result::unwrap).collect();
    assert_bounded(&whole);
    assert!(integers(&whole, "output_index") == expected);
    assert_eq!(reader.stats().blocks, 6);

    // The tables on either side of the one that pauses get each row once.
    let heights = projection(&chain, Table::Blocks, "height");
    let (projections, mut built) = ([heights.clone(), outputs, heights], [vec![], vec![], vec![]]);
    let sink = |table: usize, batch| {
        built[table].push(batch);
        Ok(())
    };
    build_batches(&projections, &chain.splits().next().unwrap(), sink).unwrap();
    assert_eq!(integers(&built[0], "height"), [0, 1, 2, 3, 4, 5]);
    assert!(integers(&built[1], "output_index") == expected);
    assert_eq!(built[2], built[0]);
}

#[test]
fn long_spent_scripts_and_witnesses_span_batches() {
    let (mut mined, folder) = (Chain::sample(1, 3), Folder::new());
    // Each of these opcodes takes 23 bytes as text.
    let funding = mined.next_block().pay(vec![output(0, vec![0xaf; 9_000]); 120]).mine();
    let txid = funding.block.txdata[1].compute_txid();
    let spent = (0..120).map(|vout| blkdat_testkit::bitcoin::OutPoint { txid, vout });
    let mut spending = transaction(spent, [output(0, vec![0x51])]);
    spending.input[119].witness = Witness::from(vec![Vec::new(); 500_000]);
    mined.next_block().transaction(spending).mine();
    let chain = folder.chain_of(mined.blocks(), Options::new().from_height(5));

    let inputs = projection(&chain, Table::Inputs, "input_index,script_asm,witness");
    let batches = batches(inputs.read(&chain).unwrap());
    assert_bounded(&batches);
    assert_eq!(integers(&batches, "input_index")[1..], Vec::from_iter(0..120));
    let last = batches.last().unwrap();
    assert_eq!(last["witness"].as_list::<i32>().value(last.num_rows() - 1).len(), 500_000);
    assert_eq!(last["script_asm"].as_string::<i32>().value(0).len(), 9_000 * 23 - 1);
}

#[test]
fn tiny_blocks_are_gathered() {
    let (mut mined, folder) = (Chain::new(1), Folder::new());
    mined.mine_empty(639);
    let chain = folder.chain_of(mined.blocks(), Options::new().split_size(1));
    let batches = batches(projection(&chain, Table::Blocks, "height,nonce").read(&chain).unwrap());
    assert_eq!(batches.len(), 10);
    assert_eq!(integers(&batches, "height"), Vec::from_iter(0..640));
}

#[test]
fn a_flipped_bit_ends_the_stream_with_its_cause() {
    let (mined, folder) = (Chain::sample(1, 60), Folder::new());
    let dir = folder.write(Layout::default(), mined.blocks());
    let (target, place) = (mined.block(40), &dir.record(mined.block(40)).block);
    place.overwrite(place.length - 1, &[target.bytes().last().unwrap() ^ 1]);
    let chain = folder.open(dir.path(), Options::new().split_size(1));

    let mut reader = projection(&chain, Table::Outputs, "height,txid").read(&chain).unwrap();
    let before = reader.next().unwrap().unwrap();
    assert_eq!(integers(&[before], "height").last(), Some(&39));
    let error = Error::from(reader.next().unwrap().unwrap_err());
    let Error::Source(blkdat::Error::Damaged { location, cause }) = error else {
        panic!("{error}")
    };
    assert_eq!((location.height, location.offset), (Some(40), place.offset));
    assert_eq!(cause, Damage::Altered(IntegrityError::MerkleRoot));
    assert!(reader.next().is_none());
}
