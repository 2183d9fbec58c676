//! Any bytes as what a node's ZMQ publisher sends.

#![no_main]

#[path = "../../crates/blkdat-live/src/zmq/frames.rs"]
mod frames;

use frames::{COMMAND, MORE, Notification, TOPIC, frame, notification};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let (mut rest, mut parts) = (bytes, Vec::new());
    loop {
        let start = rest;
        let Ok((flags, body)) = frame(&mut rest) else { return };
        // A frame is its flags, its size in one byte or eight, and its body (ZeroMQ RFC 23).
        let size = &(body.len() as u64).to_be_bytes()[if flags & 2 == 0 { 7 } else { 0 }..];
        assert_eq!(start[..start.len() - rest.len()], [&[flags], size, &body].concat());

        if flags & COMMAND == 0 {
            parts.push(body);
            notification(&parts).inspect(|read| assert_eq!(parts_of(read, &parts[1]), parts[..]));
            parts.retain(|_| flags & MORE != 0);
        }
    }
});

/// What a node sends to say this. A block's hash is not kept, so it is taken from `sent`.
fn parts_of(read: &Notification, sent: &[u8]) -> [Vec<u8>; 3] {
    let body = match read.change {
        Some(change) => {
            let label = if change.is_added { b"A" } else { b"R" };
            [&change.txid.to_display_bytes()[..], label, &change.sequence.to_le_bytes()].concat()
        }
        None => [&sent[..32], if sent[32] == b'C' { b"C" } else { b"D" }].concat(),
    };
    [TOPIC.into(), body, read.counter.to_le_bytes().into()]
}
