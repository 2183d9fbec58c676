//! The three record formats, splits and folds.

use std::thread;

use bitcoin::{consensus::serialize, hashes::Hash};
use blkdat::{Error, InOrder, Progress, Split};
use blkdat_testkit::{Chain, Layout, REGTEST_MAGIC, frame};

use crate::common::{PLAIN, Scratch, expected, listed, through_splits};

fn sample(xor_key: Option<[u8; 8]>) -> (Chain, Scratch) {
    let (chain, scratch) = (Chain::sample(3, 80), Scratch::new());
    scratch.write(
        Layout { xor_key, max_file_size: 15_000, shuffle_window: 32, ..PLAIN },
        chain.blocks(),
    );
    (chain, scratch)
}

#[test]
fn splits_of_any_size_give_every_block_once() {
    for key in [None, Some(*b"obscured")] {
        let (chain, scratch) = sample(key);
        for (size, direct_buffer) in
            [(1, false), (1000, true), (4321, false), (30_000, true), (1 << 30, false)]
        {
            let options = scratch
                .options()
                .split_size(size)
                .buffer_size(size / 3)
                .direct_buffer(direct_buffer);
            let read = options.open([scratch.source()]).unwrap();
            assert_eq!(through_splits(&read), expected(chain.blocks()));
            assert!(read.splits().all(|split| split.size() <= size || split.infos().len() == 1));
            assert_eq!(read.count().unwrap().splits, read.splits().count() as u64);
        }
    }
}

#[test]
fn damaged_split_bytes_are_refused() {
    let mut bytes = sample(None).1.open().unwrap().splits().next().unwrap().to_bytes();
    bytes[100] ^= 1;
    assert!(matches!(Split::from_bytes(&bytes), Err(Error::BadEncoding { .. })));
}

#[test]
fn kept_records_stay_whole_on_another_thread() {
    let (chain, scratch) = sample(Some(*b"obscured"));
    let read = scratch.options().buffer_size(1).open([scratch.source()]).unwrap();
    let raw: Vec<_> = read.raw_blocks().map(Result::unwrap).collect();
    let transactions: Vec<_> = read.transactions().map(Result::unwrap).collect();
    drop(read);
    let check = move || {
        let mut transactions = transactions.iter();
        for (raw, mined) in raw.iter().zip(chain.blocks()) {
            let header = mined.block.header;
            assert_eq!(raw.record(), &frame(REGTEST_MAGIC, &mined.bytes()));
            assert_eq!(
                raw.key()[..],
                [header.merkle_root.to_byte_array(), header.prev_blockhash.to_byte_array()]
                    .concat()
            );
            for (index, tx) in (0..).zip(&mined.block.txdata) {
                let record = transactions.next().unwrap();
                assert_eq!((record.height, record.index), (Some(mined.height), index));
                assert_eq!(record.view().as_bytes(), serialize(tx));
                assert_eq!(record.key(), tx.compute_txid().to_byte_array());
            }
        }
        assert_eq!((raw.len(), transactions.len()), (81, 0));
    };
    thread::spawn(check).join().unwrap();
}

#[test]
fn folds_and_ordered_work_agree_with_the_truth() {
    let (chain, scratch) = sample(None);
    let read = scratch.options().split_size(2000).threads(3).open([scratch.source()]).unwrap();
    let inputs =
        read.fold_transactions(|| 0, |sum, tx| sum + tx.input_count() as u64, |a, b| a + b);
    assert_eq!(inputs.unwrap(), chain.totals().inputs);
    let bytes = read.fold_raw_blocks(|| 0, |sum, raw| sum + raw.data().len() as u64, |a, b| a + b);
    assert_eq!(
        bytes.unwrap(),
        chain.blocks().iter().map(|block| block.bytes().len() as u64).sum::<u64>()
    );
    let ordered =
        InOrder::new(read.splits(), |split| listed(split.blocks()), read.options()).unwrap();
    assert_eq!(ordered.flatten().collect::<Vec<_>>(), expected(chain.blocks()));
}

#[test]
fn raw_blocks_are_never_decoded_and_an_error_ends_the_other_iterators() {
    let (mut chain, scratch) = (Chain::sample(3, 5), Scratch::new());
    chain.mine_spends(2);
    chain.mine_empty(2);
    let dir = scratch.write(PLAIN, chain.blocks());
    dir.record(chain.block(6)).block.overwrite(88, &[9]);
    let read = scratch.open().unwrap();
    assert_eq!(read.raw_blocks().map(Result::unwrap).count(), 9);
    let results: Vec<_> = read.blocks().collect();
    assert!(
        matches!(&results[6..], [Err(Error::Damaged { location, .. })] if location.height == Some(6))
    );
    assert!(read.transactions().last().unwrap().is_err());
}

#[test]
fn progress_is_reported_and_a_job_can_be_cancelled() {
    let (_, scratch) = sample(None);
    let (read, progress) = (scratch.open().unwrap(), Progress::default());
    let watched = read.with_progress(progress.clone());
    let bytes = watched.count().unwrap().bytes;
    assert_eq!((progress.stage().done, progress.stage().total), (bytes, bytes));
    progress.cancel();
    assert!(matches!(watched.count(), Err(Error::Cancelled)));
    assert!(read.count().is_ok());
}
