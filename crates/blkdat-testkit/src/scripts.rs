//! Random scripts of each standard type, and inputs that look as if they spent them.

use bitcoin::{Script, ScriptBuf, TxIn, Witness, script::PushBytes, secp256k1::PublicKey};
use fastrand::Rng;

/// The types of output script.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ScriptKind {
    /// Pay to a compressed key on the curve.
    Pubkey,
    /// Pay to an uncompressed key on the curve.
    UncompressedPubkey,
    /// P2PKH.
    PubkeyHash,
    /// P2SH.
    ScriptHash,
    /// Bare multisig.
    Multisig,
    /// `OP_RETURN` and a push.
    NullData,
    /// P2WPKH.
    WitnessKeyHash,
    /// P2WSH.
    WitnessScriptHash,
    /// P2TR.
    Taproot,
    /// Pay to anchor.
    Anchor,
    /// A witness program of a future version.
    WitnessUnknown,
    /// A hash puzzle.
    Nonstandard,
}

impl ScriptKind {
    /// Every kind.
    pub const ALL: [Self; 12] = [
        Self::Pubkey,
        Self::UncompressedPubkey,
        Self::PubkeyHash,
        Self::ScriptHash,
        Self::Multisig,
        Self::NullData,
        Self::WitnessKeyHash,
        Self::WitnessScriptHash,
        Self::Taproot,
        Self::Anchor,
        Self::WitnessUnknown,
        Self::Nonstandard,
    ];

    /// A fresh script of this kind.
    pub fn random(self, rng: &mut Rng) -> ScriptBuf {
        let around = |rng: &mut Rng, before: &[u8], length, after: &[u8]| {
            [before, &bytes(rng, length), after].concat()
        };
        ScriptBuf::from(match self {
            Self::Pubkey => [&[33], &key(rng).serialize()[..], &[0xac]].concat(),
            Self::UncompressedPubkey => {
                [&[65], &key(rng).serialize_uncompressed()[..], &[0xac]].concat()
            }
            Self::PubkeyHash => around(rng, &[0x76, 0xa9, 20], 20, &[0x88, 0xac]),
            Self::ScriptHash => around(rng, &[0xa9, 20], 20, &[0x87]),
            Self::Multisig => multisig(rng, |rng| key(rng).serialize().into()),
            Self::NullData => {
                let length = rng.u8(5..=75);
                around(rng, &[0x6a, length], length.into(), &[])
            }
            Self::WitnessKeyHash => around(rng, &[0, 20], 20, &[]),
            Self::WitnessScriptHash => around(rng, &[0, 32], 32, &[]),
            Self::Taproot => around(rng, &[0x51, 32], 32, &[]),
            Self::Anchor => vec![0x51, 2, 0x4e, 0x73],
            Self::WitnessUnknown => {
                let (version, length) = (rng.u8(0x52..=0x60), rng.u8(2..=40));
                around(rng, &[version, length], length.into(), &[])
            }
            Self::Nonstandard => around(rng, &[0xaa, 32], 32, &[0x87]),
        })
    }
}

/// Whether a node leaves this script's outputs out of its unspent set.
pub(crate) fn is_unspendable(script: &Script) -> bool {
    script.is_op_return() || script.len() > 10_000
}

/// Fills in the script and witness that a spend of `script` would have.
pub(crate) fn unlock(input: &mut TxIn, script: &Script, rng: &mut Rng) {
    let (pushes, witness) = if script.is_p2pkh() {
        (vec![signature(rng), key_like(rng)], vec![])
    } else if script.is_p2wpkh() {
        (vec![], vec![signature(rng), key_like(rng)])
    } else if script.is_p2sh() && rng.bool() {
        let program = ScriptKind::WitnessKeyHash.random(rng).into_bytes();
        (vec![program], vec![signature(rng), key_like(rng)])
    } else if script.is_p2sh() {
        (multisig_stack(rng), vec![])
    } else if script.is_p2wsh() {
        (vec![], multisig_stack(rng))
    } else if script.is_p2tr() {
        (vec![], taproot_stack(rng))
    } else if script.is_witness_program() {
        (vec![], vec![])
    } else if script.is_multisig() {
        (signatures_for(script.as_bytes(), rng), vec![])
    } else {
        (vec![signature(rng)], vec![])
    };
    for push in pushes {
        input.script_sig.push_slice(<&PushBytes>::try_from(&push[..]).expect("pushes are short"));
    }
    input.witness = Witness::from_slice(&witness);
}

fn bytes(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}

/// Half of these are off the curve, which costs too much to avoid where nothing reads them.
fn key_like(rng: &mut Rng) -> Vec<u8> {
    let mut key = bytes(rng, 33);
    key[0] = rng.u8(2..=3);
    key
}

fn key(rng: &mut Rng) -> PublicKey {
    loop {
        if let Ok(key) = PublicKey::from_slice(&key_like(rng)) {
            return key;
        }
    }
}

/// Strict DER (BIP66), then `SIGHASH_ALL`.
fn signature(rng: &mut Rng) -> Vec<u8> {
    let mut signature = bytes(rng, 71);
    signature[..5].copy_from_slice(&[0x30, 68, 2, 32, rng.u8(1..0x80)]);
    signature[36..39].copy_from_slice(&[2, 32, rng.u8(1..0x7f)]);
    signature[70] = 1;
    signature
}

fn multisig(rng: &mut Rng, key: impl Fn(&mut Rng) -> Vec<u8>) -> Vec<u8> {
    let keys = rng.u8(1..=3);
    let mut script = vec![0x50 + rng.u8(1..=keys)];
    for _ in 0..keys {
        script.push(33);
        script.extend(key(rng));
    }
    script.extend([0x50 + keys, 0xae]);
    script
}

fn signatures_for(multisig: &[u8], rng: &mut Rng) -> Vec<Vec<u8>> {
    [vec![]].into_iter().chain((0x50..multisig[0]).map(|_| signature(rng))).collect()
}

fn multisig_stack(rng: &mut Rng) -> Vec<Vec<u8>> {
    let script = multisig(rng, key_like);
    let mut stack = signatures_for(&script, rng);
    stack.push(script);
    stack
}

/// Mostly a key-path spend; otherwise a script that carries data, and its control block.
fn taproot_stack(rng: &mut Rng) -> Vec<Vec<u8>> {
    let mut stack = vec![bytes(rng, 64)];
    if rng.u8(..5) == 0 {
        let length = 100 << rng.u8(..7);
        stack.extend([bytes(rng, length), [&[0xc0], &bytes(rng, 32)[..]].concat()]);
    }
    stack
}

/// Gives new bytes to what has the length of a hash, key or signature.
pub(crate) fn scramble(item: &mut [u8], rng: &mut Rng) {
    if (20..=73).contains(&item.len()) {
        let prefix = if item.len() >= 70 { 4 } else { item.len() % 2 };
        rng.fill(&mut item[prefix..]);
    }
}

/// The same script around other hashes, keys and signatures.
pub(crate) fn scramble_pushes(script: &Script, rng: &mut Rng) -> ScriptBuf {
    let mut bytes = script.to_bytes();
    for (at, instruction) in script.instruction_indices().flatten() {
        if let Some(data) = instruction.push_bytes()
            && usize::from(bytes[at]) == data.len()
        {
            scramble(&mut bytes[at + 1..][..data.len()], rng);
        }
    }
    bytes.into()
}
