//! File reading for the parsers that bring none.

use std::{
    fs,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

pub fn blk_files(dir: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("blk")).collect()
}

pub fn sum_blocks(dir: &str, job: impl Fn(&[u8]) -> u64 + Sync) -> u64 {
    let per_file = |file: &PathBuf| {
        let mut sum = 0;
        each_block(file, |block| sum += job(block));
        sum
    };
    blk_files(dir).par_iter().map(per_file).sum()
}

/// The best plain reader a user could put under a parser: one reused buffer, word-wise XOR.
pub fn each_block(path: &Path, mut job: impl FnMut(&[u8])) {
    let key =
        u64::from_le_bytes(fs::read(path.with_file_name("xor.dat")).unwrap().try_into().unwrap());
    let file = fs::File::open(path).unwrap();
    let (mut at, mut buffer) = (0u64, vec![0; 4_000_008]);
    let mut frame = [0; 8];
    while file.read_exact_at(&mut frame, at).is_ok() && frame != [0; 8] {
        let key = key.rotate_right(8 * (at % 8) as u32);
        let size = ((u64::from_le_bytes(frame) ^ key) >> 32) as usize;
        file.read_exact_at(&mut buffer[..size], at + 8).unwrap();
        for word in buffer[..size.next_multiple_of(8)].as_chunks_mut::<8>().0 {
            *word = (u64::from_le_bytes(*word) ^ key).to_le_bytes();
        }
        job(&buffer[..size]);
        at += 8 + size as u64;
    }
}
