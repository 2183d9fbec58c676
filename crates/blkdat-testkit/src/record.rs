//! The bytes of records in `blk` and `rev` files.

use bitcoin::{
    Script, VarInt,
    consensus::serialize,
    hashes::{Hash, sha256d},
    secp256k1::PublicKey,
};

use crate::MinedBlock;

/// The magic of regtest, in file order.
pub const REGTEST_MAGIC: [u8; 4] = [0xfa, 0xbf, 0xb5, 0xda];

/// One record of a `blk` file: magic, length and `body`.
pub fn frame(magic: [u8; 4], body: &[u8]) -> Vec<u8> {
    let length = u32::try_from(body.len()).expect("a record is under 4 GiB");
    [&magic, &length.to_le_bytes(), body].concat()
}

/// A block's record in a `rev` file: magic, length, spent coins and checksum.
pub fn undo_record(magic: [u8; 4], block: &MinedBlock) -> Vec<u8> {
    let mut payload = serialize(&VarInt::from(block.spent.len()));
    for coins in &block.spent {
        payload.extend(serialize(&VarInt::from(coins.len())));
        for coin in coins {
            put_varint(&mut payload, u64::from(coin.height) * 2 + u64::from(coin.is_coinbase));
            if coin.height > 0 {
                payload.push(0); // Old nodes stored the transaction's version here.
            }
            put_varint(&mut payload, compress_amount(coin.output.value.to_sat()));
            put_script(&mut payload, &coin.output.script_pubkey);
        }
    }
    let parent = block.block.header.prev_blockhash;
    let checksum = sha256d::Hash::hash(&[&parent.as_byte_array()[..], &payload].concat());
    [&frame(magic, &payload)[..], checksum.as_byte_array()].concat()
}

/// Obfuscates, or restores, bytes that lie at `offset` in their file.
pub fn xor(bytes: &mut [u8], mut key: [u8; 8], offset: u64) {
    key.rotate_left((offset % 8) as usize);
    let (words, rest) = bytes.as_chunks_mut();
    for word in words {
        *word = (u64::from_ne_bytes(*word) ^ u64::from_ne_bytes(key)).to_ne_bytes();
    }
    rest.iter_mut().zip(key).for_each(|(byte, key)| *byte ^= key);
}

/// Appends the node's base-128 integer, most significant group first. It is not a compact size.
pub fn put_varint(out: &mut Vec<u8>, mut n: u64) {
    let start = out.len();
    out.push(n as u8 & 0x7f);
    while n > 0x7f {
        n = (n >> 7) - 1;
        out.push(n as u8 | 0x80);
    }
    out[start..].reverse();
}

fn put_script(out: &mut Vec<u8>, script: &Script) {
    match script.as_bytes() {
        bytes if script.is_p2pkh() => out.extend([&[0], &bytes[3..23]].concat()),
        bytes if script.is_p2sh() => out.extend([&[1], &bytes[2..22]].concat()),
        [33, key @ .., 0xac] if key.len() == 33 && matches!(key[0], 2 | 3) => out.extend(key),
        [65, key @ .., 0xac]
            if key.len() == 65 && key[0] == 4 && PublicKey::from_slice(key).is_ok() =>
        {
            out.push(4 | (key[64] & 1));
            out.extend(&key[1..33]);
        }
        bytes => {
            put_varint(out, bytes.len() as u64 + 6);
            out.extend(bytes);
        }
    }
}

/// Wraps past 2 × 10¹⁸ satoshis, as the node's arithmetic does.
fn compress_amount(mut satoshis: u64) -> u64 {
    if satoshis == 0 {
        return 0;
    }
    let mut zeros = 0;
    while satoshis.is_multiple_of(10) && zeros < 9 {
        satoshis /= 10;
        zeros += 1;
    }
    let digits = if zeros < 9 { satoshis / 10 * 9 + satoshis % 10 - 1 } else { satoshis - 1 };
    digits.wrapping_mul(10).wrapping_add(1 + zeros)
}
