//! Files that change while they are read.

use std::{fs, thread};

use blkdat::Error;
use blkdat_testkit::{Chain, Layout};

use crate::common::{PLAIN, Scratch, expected, framed, listed};

#[test]
fn a_node_that_writes_meanwhile_gives_a_prefix_of_its_chain() {
    let (chain, scratch) = (Chain::sample(1, 400), Scratch::new());
    let layout = Layout {
        max_file_size: 40_000,
        zero_tail: 20_000,
        undo_files: true,
        xor_key: Some(*b"obscured"),
        ..PLAIN
    };
    let mut dir = scratch.write(layout, &chain.blocks()[..2]);
    let truth = expected(chain.blocks());
    thread::scope(|scope| {
        let node = scope.spawn(|| {
            for block in &chain.blocks()[2..] {
                dir.append([block.unconnected()]);
                dir.connect(block);
                thread::sleep(std::time::Duration::from_micros(500));
            }
        });
        while !node.is_finished() {
            let read = listed(scratch.open().unwrap().blocks());
            assert_eq!(read, truth[..read.len()]);
        }
    });
    assert_eq!(listed(scratch.open().unwrap().blocks()), truth);
}

#[test]
fn a_file_that_changes_after_planning_is_an_error() {
    let (chain, scratch) = (Chain::sample(1, 9), Scratch::new());
    let path = scratch.file("blk00000.dat", framed(chain.blocks()));
    let (read, split) =
        (scratch.open().unwrap(), scratch.open().unwrap().splits().next().unwrap().to_bytes());
    fs::write(&path, framed(chain.blocks().iter().rev())).unwrap();
    assert!(matches!(read.count(), Err(Error::Changed { .. })));
    fs::write(&path, framed(&chain.blocks()[..5])).unwrap();
    assert!(matches!(read.count(), Err(Error::Changed { .. })));
    fs::remove_file(&path).unwrap();
    let first = blkdat::Split::from_bytes(&split).unwrap().blocks().next();
    assert!(matches!(first, Some(Err(Error::Io { .. }))));
}
