//! Decompresses gzip files on one thread, with the inflater and the buffer sizes of the atlas scan,
//! and prints the number of bytes.

use std::{
    env,
    fs::File,
    io::{self, BufReader, Read},
};

use flate2::bufread::MultiGzDecoder;

const BUFFER: usize = 256 << 10;

fn main() -> io::Result<()> {
    let (mut buffer, mut total) = (vec![0; BUFFER], 0);
    for path in env::args_os().skip(1) {
        let mut decoder = MultiGzDecoder::new(BufReader::with_capacity(BUFFER, File::open(path)?));
        while let count @ 1.. = decoder.read(&mut buffer)? {
            total += count as u64;
        }
    }
    println!("{total}");
    Ok(())
}
