//! Each kind of damage at any offset, in plain and obfuscated files, in and out of order.

use std::{fs, sync::LazyLock};

use blkdat::Error;
use blkdat_testkit::{Chain, MinedBlock, REGTEST_MAGIC, frame, output, xor};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::common::{PLAIN, Scratch, assert_mentions, expected, framed, listed, through_splits};

const TIP: usize = 40;
const CARRIER: usize = 21;

/// One block carries framed blocks of another chain as data, back to back.
static CHAIN: LazyLock<Chain> = LazyLock::new(|| {
    let mut chain = Chain::sample(7, CARRIER as u32 - 1);
    let carried = framed(chain.clone().mine_empty(2));
    chain.next_block().pay([output(1, carried)]).spends(1).mine();
    chain.mine_empty(8);
    while (chain.height() as usize) < TIP {
        chain.mine_spends(2);
    }
    chain
});

/// A block file in the making. `None` is a byte that was never written.
#[derive(Clone)]
struct Image {
    key: [u8; 8],
    /// The stored blocks, each with its bytes and whatever follows them.
    records: Vec<(&'static MinedBlock, Vec<Option<u8>>)>,
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let heights: Vec<_> = self.records.iter().map(|(block, _)| block.height).collect();
        write!(f, "key {:?}, heights {heights:?}", self.key)
    }
}

fn written(bytes: impl IntoIterator<Item = u8>) -> Vec<Option<u8>> {
    bytes.into_iter().map(Some).collect()
}

impl Image {
    fn insert(&mut self, before: usize, bytes: Vec<Option<u8>>) {
        self.records.insert(before, (CHAIN.block(0), bytes));
    }

    fn position(&self, height: usize) -> usize {
        self.records.iter().position(|(block, _)| block.height as usize == height).unwrap()
    }

    fn offset(&self, position: usize) -> usize {
        self.records[..position].iter().map(|(_, bytes)| bytes.len()).sum()
    }

    fn save(&self) -> Scratch {
        let image: Vec<_> = self.records.iter().flat_map(|(_, bytes)| bytes).collect();
        let mut bytes: Vec<u8> = image.iter().map(|byte| byte.unwrap_or(0)).collect();
        xor(&mut bytes, self.key, 0);
        bytes
            .iter_mut()
            .zip(image)
            .filter(|(_, byte)| byte.is_none())
            .for_each(|(byte, _)| *byte = 0);
        let scratch = Scratch::new();
        scratch.file("blk00000.dat", bytes);
        scratch.file("xor.dat", self.key);
        scratch
    }

    #[track_caller]
    fn assert_clean(&self) -> u64 {
        let scratch = self.save();
        let chain = scratch.options().split_size(1 << 10).open([scratch.source()]).unwrap();
        assert_eq!(through_splits(&chain), expected(CHAIN.blocks()));
        chain.blocks().for_each(|block| drop(block.unwrap().txids().unwrap()));
        assert_eq!(chain.coverage().left_out.stale_blocks, 0);
        chain.coverage().left_out.skipped_bytes
    }

    /// Also checks that `lenient` gives all the other blocks, and lists the loss.
    #[track_caller]
    fn assert_lost(&self, position: usize) {
        let (scratch, height) = (self.save(), self.records[position].0.height);
        let error = scratch.error();
        assert_mentions(
            &error,
            &[&format!("blk00000.dat, offset {}, height {height}:", self.offset(position))],
        );

        let chain = scratch.options().lenient(true).open([scratch.source()]).unwrap();
        let others = CHAIN.blocks().iter().filter(|block| block.height != height);
        assert_eq!(listed(chain.blocks()), expected(others));
        assert_eq!(chain.coverage().left_out.lost.len(), 1);
    }
}

fn images() -> impl Strategy<Value = Image> {
    let keys = prop_oneof![Just([0; 8]), any::<[u8; 8]>()];
    (keys, any::<u64>(), prop_oneof![Just(1), Just(6)]).prop_map(|(key, seed, window)| {
        let record = |block: &'static MinedBlock| (block, written(framed([block])));
        let mut records: Vec<_> = CHAIN.blocks().iter().map(record).collect();
        let mut rng = fastrand::Rng::with_seed(seed);
        records[1..TIP].chunks_mut(window).for_each(|window| rng.shuffle(window));
        Image { key, records }
    })
}

/// Any block that another builds on, and often the one that carries blocks.
fn heights() -> impl Strategy<Value = usize> {
    prop_oneof![4 => 1..TIP, 1 => Just(CARRIER)]
}

/// Whether a record that is cut here ends exactly where a block that it carries does. Nothing can
/// tell that from a short record written over a torn one.
fn ends_with_a_carried_block(record: &[Option<u8>], cut: usize) -> bool {
    let bytes: Vec<u8> = record.iter().flatten().copied().collect();
    (1..cut.saturating_sub(8)).filter(|&at| bytes[at..].starts_with(&REGTEST_MAGIC)).any(|at| {
        let end = at + 8 + u32::from_le_bytes(bytes[at + 4..at + 8].try_into().unwrap()) as usize;
        bytes[cut.min(end)..cut.max(end)].iter().all(|&byte| byte == 0)
    })
}

proptest! {
    #![proptest_config(Config { cases: 64, max_shrink_iters: 16, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_torn_record_that_was_rewritten_loses_nothing(
        mut image in images(), height in heights(), cut in any::<prop::sample::Index>(), earlier in 0..3usize,
    ) {
        let position = image.position(height);
        let record = image.records[position].1.clone();
        let cut = 1 + cut.index(record.len() - 1);
        prop_assume!(!ends_with_a_carried_block(&record, cut));
        image.insert(position.saturating_sub(earlier).max(1), record[..cut].to_vec());
        image.assert_clean();
    }

    #[test]
    fn a_zeroed_body_that_was_rewritten_loses_nothing(
        mut image in images(), height in heights(), from in any::<prop::sample::Index>(), size in 1..3000usize,
    ) {
        let position = image.position(height);
        let intact = image.records[position].1.clone();
        let from = 8 + from.index(intact.len() - 8);
        image.records[position].1.iter_mut().skip(from).take(size).for_each(|byte| *byte = None);
        // Damage to the header alone makes another block, which only proof of work could expose.
        prop_assume!(from + size > 130);
        image.insert(TIP + 1, intact);
        image.assert_clean();
    }

    #[test]
    fn a_frame_without_a_body_loses_nothing(
        mut image in images(), before in 0..=TIP + 1, length in prop_oneof![0..5000u32, any::<u32>()],
    ) {
        image.insert(before, written(REGTEST_MAGIC.into_iter().chain(length.to_le_bytes())));
        let skipped = image.assert_clean();
        prop_assert!(skipped == 8 || before == TIP + 1);
    }

    #[test]
    fn zero_gaps_lose_nothing(mut image in images(), gaps in prop::collection::vec((0..=TIP, 1..5000usize), 1..4)) {
        gaps.iter().for_each(|&(before, size)| image.insert(before, vec![None; size]));
        image.insert(image.records.len(), vec![None; 4099]);
        prop_assert_eq!(image.assert_clean(), gaps.iter().map(|&(_, size)| size as u64).sum::<u64>());
    }

    #[test]
    fn random_junk_loses_nothing(mut image in images(), before in 0..=TIP, junk in prop::collection::vec(any::<u8>(), 1..600)) {
        image.insert(before, written(junk.clone()));
        prop_assert_eq!(image.assert_clean(), junk.len() as u64);
    }

    #[test]
    fn a_half_written_last_record_loses_nothing(
        mut image in images(), cut in any::<prop::sample::Index>(), is_preallocated in any::<bool>(),
    ) {
        let mut chain = CHAIN.clone();
        let carried = framed(CHAIN.clone().mine_empty(2));
        let record = written(framed([chain.next_block().pay([output(1, carried)]).spends(1).mine()]));
        // The last four bytes are a lock time of zero.
        let cut = 1 + cut.index(record.len() - 6);
        prop_assume!(!ends_with_a_carried_block(&record, cut));
        image.insert(TIP + 1, record[..cut].to_vec());
        image.insert(TIP + 2, vec![None; if is_preallocated { 5000 } else { 0 }]);
        image.assert_clean();
    }

    #[test]
    fn a_repeated_record_is_read_once(mut image in images(), height in heights(), before in 0..=TIP + 1) {
        image.insert(before, image.records[image.position(height)].1.clone());
        image.assert_clean();
        prop_assert_eq!(image.save().count().unwrap().coverage.left_out.duplicate_blocks, 1);
    }

    #[test]
    fn a_needed_block_that_is_zeroed_is_lost(mut image in images(), height in heights(), from in any::<prop::sample::Index>()) {
        let position = image.position(height);
        let record = &mut image.records[position].1;
        let from = from.index(record.len() - 40);
        record[from..].fill(None);
        image.assert_lost(position);
    }

    #[test]
    fn a_needed_block_that_is_torn_is_lost(mut image in images(), height in heights(), cut in any::<prop::sample::Index>()) {
        let position = image.position(height);
        let record = &mut image.records[position].1;
        let cut = 1 + cut.index(record.len() - 1);
        prop_assume!(!ends_with_a_carried_block(record, cut));
        record.truncate(cut);
        image.assert_lost(position);
    }

    #[test]
    fn a_needed_block_with_a_damaged_frame_is_lost(mut image in images(), height in 1..CARRIER, bit in 0..64usize) {
        let position = image.position(height);
        *image.records[position].1[bit / 8].as_mut().unwrap() ^= 1 << (bit % 8);
        image.assert_lost(position);
    }

    #[test]
    fn an_absurd_count_anywhere_is_an_error_or_changes_no_count(
        mut image in images(), height in heights(), at in any::<prop::sample::Index>(),
    ) {
        let position = image.position(height);
        let record = &mut image.records[position].1;
        let at = 88 + at.index(record.len() - 97);
        record[at..at + 9].fill(Some(0xff));
        match image.save().count() {
            Ok(count) => {
                let truth = CHAIN.totals();
                prop_assert_eq!((count.blocks, count.inputs, count.outputs), (truth.blocks, truth.inputs, truth.outputs));
            }
            Err(_) => image.assert_lost(position),
        }
    }

    #[test]
    fn a_file_that_is_cut_short_before_the_next_is_an_error(
        mut image in images(), height in 1..TIP - 8, cut in any::<prop::sample::Index>(),
    ) {
        let position = image.position(height);
        let rest = Image { key: image.key, records: image.records.split_off(position + 3) }.save();
        image.records.truncate(position + 1);
        let record = &mut image.records[position].1;
        let cut = 4 + cut.index(record.len() - 4);
        prop_assume!(!ends_with_a_carried_block(record, cut));
        record.truncate(cut);
        let scratch = image.save();
        fs::copy(rest.source().join("blk00000.dat"), scratch.source().join("blk00001.dat")).unwrap();
        assert_mentions(&scratch.error(), &[&format!("blk00000.dat, offset {}", image.offset(position))]);
    }

    #[test]
    fn a_key_left_behind_is_named(image in images()) {
        prop_assume!(image.key != [0; 8]);
        let scratch = image.save();
        scratch.file("xor.dat", image.key.map(|byte| byte.rotate_left(3) ^ 1));
        assert_mentions(&scratch.error(), &["blk00000.dat", "another key"]);
        fs::remove_file(scratch.source().join("xor.dat")).unwrap();
        assert_mentions(&scratch.error(), &["blk00000.dat", "key is missing", "xor.dat"]);
    }

    #[test]
    fn no_bytes_cause_a_panic(mut image in images(), edits in prop::collection::vec((0..=TIP, any::<prop::sample::Index>(), any::<Option<u8>>(), 1..200usize), 1..12)) {
        for (position, at, byte, size) in edits {
            let record = &mut image.records[position].1;
            let at = at.index(record.len());
            record.iter_mut().skip(at).take(size).for_each(|old| *old = byte);
        }
        let scratch = image.save();
        // Whatever is left after every block has been checked is whole.
        let chain = scratch.options().lenient(true).open([scratch.source()]).unwrap();
        chain.blocks().for_each(|block| drop(block.unwrap().txids().unwrap()));
        if let Ok(count) = scratch.count() {
            prop_assert!(count.blocks >= chain.len() as u64);
        }
    }
}

#[test]
fn a_torn_record_that_ends_on_a_later_magic_is_not_trusted() {
    let record = framed([CHAIN.block(CARRIER as u32)]);
    let carried = (1..record.len()).filter(|&at| record[at..].starts_with(&REGTEST_MAGIC));
    let other = framed([CHAIN.block(CARRIER as u32 + 1)]);
    let cases = carried.map(|at| (at, &[][..])).chain([(other.len(), &other[..])]);
    for (short_by, between) in cases {
        let (before, after) = CHAIN.blocks().split_at(CARRIER);
        let after = after.iter().filter(|block| framed([*block]) != between);
        let scratch = Scratch::new();
        let torn = &record[..record.len() - short_by];
        scratch.file("blk00000.dat", [&framed(before), torn, between, &framed(after)].concat());
        assert_eq!(listed(scratch.open().unwrap().blocks()), expected(CHAIN.blocks()));
    }
}

#[test]
fn a_missing_file_is_an_error_wherever_it_is() {
    let layout = blkdat_testkit::Layout { max_file_size: 4000, shuffle_window: 4, ..PLAIN };
    let last = Scratch::new().write(layout, CHAIN.blocks()).records().last().unwrap().block.file;
    assert!(last > 7);
    for number in 1..last {
        let (scratch, name) = (Scratch::new(), format!("blk{number:05}.dat"));
        scratch.write(layout, CHAIN.blocks());
        fs::write(scratch.source().join(&name), []).unwrap();
        assert_mentions(&scratch.error(), &[&name, "empty"]);
        fs::remove_file(scratch.source().join(&name)).unwrap();
        assert_mentions(&scratch.error(), &[&name, "missing"]);

        // Without the genesis block, pruning explains a hole among the first few files.
        fs::remove_file(scratch.source().join("blk00000.dat")).unwrap();
        assert_eq!(scratch.count().is_ok(), number <= 5, "{name}");
    }
}

#[test]
fn undo_records_tell_a_loss_from_the_holes_that_pruning_leaves() {
    let layout =
        blkdat_testkit::Layout { first_file: 7, max_file_size: 9000, undo_files: true, ..PLAIN };
    let kept = || CHAIN.blocks()[3..].iter().filter(|block| ![5, 8].contains(&block.height));
    for record in
        Scratch::new().write(layout, kept()).records().iter().filter(|record| record.height < 38)
    {
        let (scratch, block) = (Scratch::new(), &record.block);
        scratch.write(layout, kept());
        let clean = scratch.count().unwrap().inputs;
        let name = format!("blk{:05}.dat", block.file);
        let mut bytes = fs::read(scratch.source().join(&name)).unwrap();
        let (start, end) = (block.offset as usize, block.end() as usize);

        scratch.file(&name, [&bytes[..start], &[0; 1000], &bytes[start..]].concat());
        assert_eq!(scratch.count().unwrap().inputs, clean);
        bytes[start..end].fill(0);
        scratch.file(&name, bytes);
        assert_mentions(&scratch.error(), &[&format!("{name}, offset {start}")]);
    }
}

#[test]
fn a_garbled_header_is_a_lost_block() {
    let mut chain = Chain::new(1);
    for _ in 0..30 {
        chain.next_block().bits(0x2000_ffff).mine();
    }
    let scratch = Scratch::new();
    let dir = scratch.write(PLAIN, chain.blocks());
    dir.record(chain.block(12)).block.overwrite(8 + 68, &[0xff]);
    assert_mentions(&scratch.error(), &["height 12", "proof of work"]);
}

#[test]
fn a_loss_outside_the_chosen_heights_is_no_error() {
    let scratch = Scratch::new();
    let dir = scratch.write(PLAIN, CHAIN.blocks());
    dir.record(CHAIN.block(10)).block.overwrite(88, &[0; 60]);
    let open = |options: blkdat::Options| options.open([scratch.source()]);
    assert_eq!(open(scratch.options().to_height(9)).unwrap().len(), 10);
    assert_eq!(open(scratch.options().from_height(11)).unwrap().len(), TIP - 10);
    assert!(matches!(open(scratch.options().from_height(9)), Err(Error::Lost(_))));
    assert!(matches!(open(scratch.options().to_height(11)), Err(Error::Lost(_))));
    assert_eq!(scratch.options().survey([scratch.source()]).unwrap().losses().len(), 1);
}

#[test]
fn a_file_of_false_records_is_refused_in_linear_time() {
    // Every frame has a fine opening, and claims the rest of the file.
    const SIZE: usize = 3_000_000;
    let opening = &frame(REGTEST_MAGIC, &CHAIN.block(1).bytes())[..160];
    let mut bytes = Vec::new();
    while bytes.len() + 160 < SIZE {
        let (start, claim) = (bytes.len(), (SIZE - bytes.len() - 8) as u32);
        bytes.extend(opening);
        bytes[start + 4..start + 8].copy_from_slice(&claim.to_le_bytes());
    }
    bytes.resize(SIZE, 0);
    let scratch = Scratch::new();
    scratch.file("blk00000.dat", bytes);
    assert_mentions(&scratch.error(), &["too many false records"]);

    scratch.file("blk00000.dat", REGTEST_MAGIC.repeat(100_000));
    assert!(matches!(scratch.open(), Err(Error::NoBlocks { .. })));
}
