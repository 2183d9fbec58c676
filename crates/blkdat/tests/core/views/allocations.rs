//! What parsing asks of the allocator.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    hint::black_box,
};

use blkdat::{Block, Format, Transaction};
use blkdat_testkit::Chain;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Allocated {
    times: usize,
    bytes: usize,
}

thread_local! {
    /// Per thread, because tests run side by side.
    static ALLOCATED: Cell<Allocated> = const { Cell::new(Allocated { times: 0, bytes: 0 }) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to the system's allocator, and counting does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Allocated { times, bytes } = ALLOCATED.get();
        ALLOCATED.set(Allocated { times: times + 1, bytes: bytes + layout.size() });
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn allocated<T>(work: impl FnOnce() -> T) -> (Allocated, T) {
    ALLOCATED.take();
    let value = black_box(work());
    (ALLOCATED.take(), value)
}

#[test]
fn a_block_allocates_once_and_its_transactions_never() {
    for spends in [0, 1, 500] {
        let bytes = Chain::sample(1, 3).mine_spends(spends).bytes();
        let (parsing, block) = allocated(|| Block::parse(&bytes, Format::Bitcoin).unwrap());
        assert_eq!(parsing.times, 1);

        let (reading, ()) = allocated(|| {
            for tx in block.transactions() {
                let tx = Transaction::parse(tx.as_bytes(), Format::Bitcoin).unwrap();
                let items = tx.witnesses().flat_map(|witness| witness.items());
                black_box((tx.inputs().last(), tx.outputs().last(), items.last()));
                black_box((tx.txid(), tx.wtxid(), tx.weight()));
            }
        });
        assert_eq!(reading, Allocated::default());
    }
}

#[test]
fn an_absurd_count_anywhere_allocates_no_more_than_the_block_holds() {
    const LARGEST_COUNT: [u8; 5] = [254, 0, 0, 0, 2];
    let bytes = Chain::sample(1, 3).mine_spends(4).bytes();
    for at in 80..bytes.len() {
        let damaged = [&bytes[..at], &LARGEST_COUNT, &bytes[at + 1..]].concat();
        let (parsing, _) = allocated(|| Block::parse(&damaged, Format::Bitcoin));
        assert!(parsing.times <= 1 && parsing.bytes <= damaged.len(), "at {at}: {parsing:?}");
    }
}
