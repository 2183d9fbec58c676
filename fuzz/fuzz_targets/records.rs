//! Framing, planning and reading of a whole source. An input is a byte of switches, a byte for the
//! split size, and a [`Story`].

#![no_main]

use std::{collections::HashSet, sync::Arc};

use bitcoin::hashes::Hash;
use blkdat::{BlockInfo, BlockRecord, Chain, Error, Options, RawBlock, Split};
use blkdat_fuzz::{
    memory::{DIRECTORY, MemoryStore},
    story::{BEST, KEY, POOL, Story},
};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| {
    let [switches, split_size, steps @ ..] = input else { return };
    let [is_obfuscated, is_complete, has_undo_files, lenient, all_blocks, small_reads] =
        std::array::from_fn(|bit| switches >> bit & 1 == 1);
    let story = Story::tell(steps, is_obfuscated, is_complete);
    let store = Arc::new(story.store_of(has_undo_files));
    let mut options = Options::new().threads(1).store(store.clone());
    options = options.lenient(lenient).all_blocks(all_blocks);
    options = options.split_size(1 + u64::from(*split_size).pow(2));
    options.buffer_size = small_reads.then_some(1);

    let chain = match options.open([DIRECTORY]) {
        Ok(chain) => chain,
        Err(error) => {
            assert!(!story.is_intact(), "{error}");
            // Nothing changes in memory, and no read fails.
            return assert!(!matches!(error, Error::Changed { .. } | Error::Io { .. }), "{error}");
        }
    };
    check_plan(&chain);
    for block in blocks_of_splits(&chain, &store) {
        check_place(&block, &store, is_obfuscated);
        match block.decode().and_then(|block| block.txids()) {
            Ok(_) => {}
            // The lenient option has checked every block, and left the damaged ones out.
            Err(error) => assert!(!lenient && !story.is_intact(), "{error}"),
        }
    }
    if story.is_intact() {
        check_whole(&chain);
    }
    if has_undo_files {
        let spends = chain
            .with_undo()
            .and_then(|chain| chain.blocks().try_for_each(|block| check_spends(&block?, &story)));
        assert!(spends.is_ok() || !story.is_intact(), "{spends:?}");
    }
});

/// The best chain has each block once, in the order of the heights that its coverage states.
fn check_plan(chain: &Chain) {
    let best: Vec<_> = chain.infos().filter(|info| info.in_best_chain).collect();
    assert_eq!(best.iter().map(|info| info.hash).collect::<HashSet<_>>().len(), best.len());
    let mut heights: Vec<_> = best.iter().filter_map(|info| info.height).collect();
    if chain.options().all_blocks {
        heights.sort_unstable();
    } else {
        assert_eq!(best.len(), chain.len());
    }
    let coverage = chain.coverage();
    assert_eq!(coverage.ranges.iter().flatten().collect::<Vec<_>>(), heights);
    assert!(coverage.notes().len() >= coverage.left_out.lost.len());
}

/// Any split size gives every block once, also to another process.
fn blocks_of_splits(chain: &Chain, store: &Arc<MemoryStore>) -> Vec<RawBlock> {
    let mut blocks = Vec::new();
    for split in chain.splits() {
        assert!(split.size() <= chain.options().split_size || split.infos().len() == 1);
        let sent = Split::from_bytes_in(&split.to_bytes(), store.clone(), Default::default());
        blocks.extend(sent.unwrap().raw_blocks().map(Result::unwrap));
    }
    assert!(blocks.iter().map(|block| *block.info()).eq(chain.infos()));
    blocks
}

/// A block is what its file holds at its offset. A file beside a key need not be obfuscated.
fn check_place(block: &RawBlock, store: &MemoryStore, is_obfuscated: bool) {
    let offset = block.info().offset;
    let mut stored = store.0[block.file()][offset as usize..][..block.record().len()].to_vec();
    if is_obfuscated && block.record() != &stored {
        blkdat_testkit::xor(&mut stored, KEY, offset);
    }
    assert_eq!(block.record(), &stored);
}

fn check_whole(chain: &Chain) {
    let mut best: Vec<_> = chain.infos().filter(|info| info.in_best_chain).collect();
    best.sort_by_key(|info| info.height);
    let given = |info: &BlockInfo| (info.height, *info.hash.as_bytes());
    let mined =
        POOL[..BEST].iter().map(|it| (Some(it.mined.height), it.mined.hash().to_byte_array()));
    assert_eq!(best.iter().map(given).collect::<Vec<_>>(), mined.collect::<Vec<_>>());
    assert_eq!(chain.losses(), []);
}

/// A spent output is the true one, or unknown; without damage or forks it is known.
fn check_spends(block: &BlockRecord, story: &Story) -> blkdat::Result<()> {
    let spends = block.spends()?;
    let Some(pooled) = POOL.iter().find(|it| it.record == *block.raw().record()) else {
        return Ok(());
    };
    for (index, truths) in (1..).zip(&pooled.mined.spent) {
        for (coin, truth) in spends.coins(index).zip(truths) {
            let coin = coin.map(|coin| (coin.value() as u64, coin.script_pubkey().to_vec()));
            let truth = (truth.output.value.to_sat(), truth.output.script_pubkey.to_bytes());
            match coin {
                // A record's checksum cannot tell its block from a sibling that is gone.
                Some(coin) if story.is_intact() || !story.may_fork() => assert_eq!(coin, truth),
                Some(_) => {}
                None => {
                    assert!(story.may_fork() || !story.is_intact() || !block.info().in_best_chain)
                }
            }
        }
    }
    Ok(())
}
