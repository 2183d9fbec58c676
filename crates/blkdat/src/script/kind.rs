//! The standard forms of output scripts.

use std::fmt;

use super::instruction::{OP_1, OP_16, OP_RETURN, pop};
use crate::network::Family;

/// The form of an output script, as the network's node reports it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ScriptType {
    /// None of the others.
    Nonstandard,
    /// Pay to a public key (P2PK).
    Pubkey,
    /// Pay to the hash of a public key (P2PKH).
    PubkeyHash,
    /// Pay to the hash of a script (P2SH).
    ScriptHash,
    /// Bare m-of-n multisig.
    Multisig,
    /// `OP_RETURN` and pushes.
    NullData,
    /// Segwit version 0 with the hash of a key (P2WPKH).
    WitnessV0KeyHash,
    /// Segwit version 0 with the hash of a script (P2WSH).
    WitnessV0ScriptHash,
    /// Taproot (P2TR).
    WitnessV1Taproot,
    /// Pay to anchor (P2A).
    Anchor,
    /// A witness program that has no meaning yet.
    WitnessUnknown,
    /// Coins on their way into Litecoin's extension block.
    WitnessMwebPegin,
    /// The coins that Litecoin's extension block holds.
    WitnessMwebHogAddr,
}

impl ScriptType {
    /// Every type, so that `ALL[kind as usize] == kind`.
    pub const ALL: [Self; 13] = [
        Self::Nonstandard,
        Self::Pubkey,
        Self::PubkeyHash,
        Self::ScriptHash,
        Self::Multisig,
        Self::NullData,
        Self::WitnessV0KeyHash,
        Self::WitnessV0ScriptHash,
        Self::WitnessV1Taproot,
        Self::Anchor,
        Self::WitnessUnknown,
        Self::WitnessMwebPegin,
        Self::WitnessMwebHogAddr,
    ];

    /// The node's name for the type, such as `witness_v0_keyhash`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Nonstandard => "nonstandard",
            Self::Pubkey => "pubkey",
            Self::PubkeyHash => "pubkeyhash",
            Self::ScriptHash => "scripthash",
            Self::Multisig => "multisig",
            Self::NullData => "nulldata",
            Self::WitnessV0KeyHash => "witness_v0_keyhash",
            Self::WitnessV0ScriptHash => "witness_v0_scripthash",
            Self::WitnessV1Taproot => "witness_v1_taproot",
            Self::Anchor => "anchor",
            Self::WitnessUnknown => "witness_unknown",
            Self::WitnessMwebPegin => "witness_mweb_pegin",
            Self::WitnessMwebHogAddr => "witness_mweb_hogaddr",
        }
    }
}

impl fmt::Display for ScriptType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The type of a script, and the hash, key or witness program that it pays to, if any.
#[inline]
pub(crate) fn classify(script: &[u8], family: Family) -> (ScriptType, &[u8]) {
    match script {
        [0x76, 0xa9, 20, hash @ .., 0x88, 0xac] if hash.len() == 20 => {
            (ScriptType::PubkeyHash, hash)
        }
        [0xa9, 20, hash @ .., 0x87] if hash.len() == 20 => (ScriptType::ScriptHash, hash),
        [opcode @ (0 | OP_1..=OP_16), len @ 2..=40, program @ ..]
            if program.len() == usize::from(*len) =>
        {
            (witness_type(witness_version(*opcode), program, family), program)
        }
        [OP_RETURN, rest @ ..] if is_push_only(rest) => (ScriptType::NullData, &[]),
        [len, key @ .., 0xac] if key.len() == usize::from(*len) && is_key(key) => {
            (ScriptType::Pubkey, key)
        }
        [rest @ .., 0xae] if is_multisig(rest, family) => (ScriptType::Multisig, &[]),
        _ => (ScriptType::Nonstandard, &[]),
    }
}

/// The version that the first opcode of a witness script stands for.
#[inline]
pub(super) fn witness_version(opcode: u8) -> u8 {
    opcode.saturating_sub(OP_1 - 1)
}

#[inline]
fn witness_type(version: u8, program: &[u8], family: Family) -> ScriptType {
    match (version, program.len(), family) {
        (0, 20, _) => ScriptType::WitnessV0KeyHash,
        (0, 32, _) => ScriptType::WitnessV0ScriptHash,
        // Dogecoin's node descends from a Bitcoin Core that knew only version 0.
        (0, _, _) | (_, _, Family::Dogecoin) => ScriptType::Nonstandard,
        (1, 32, _) => ScriptType::WitnessV1Taproot,
        (1, 2, Family::Bitcoin | Family::Namecoin) if program == [0x4e, 0x73] => ScriptType::Anchor,
        (8, 32, Family::Litecoin) => ScriptType::WitnessMwebHogAddr,
        (9, 32, Family::Litecoin) => ScriptType::WitnessMwebPegin,
        _ => ScriptType::WitnessUnknown,
    }
}

fn is_push_only(mut script: &[u8]) -> bool {
    while let Some(instruction) = pop(&mut script) {
        if instruction.opcode > OP_16 {
            return false;
        }
    }
    script.is_empty()
}

/// Nodes check a key's length against its prefix, and not that it is on the curve.
fn is_key(key: &[u8]) -> bool {
    matches!((key, key.len()), ([2 | 3, ..], 33) | ([4 | 6 | 7, ..], 65))
}

/// Whether this is what comes before the `OP_CHECKMULTISIG` of a bare multisig.
fn is_multisig(mut script: &[u8], family: Family) -> bool {
    let most_keys = match family {
        Family::Bitcoin | Family::Namecoin => 20,
        Family::Litecoin | Family::Dogecoin => 16,
    };
    let Some(required) = pop_key_count(&mut script) else { return false };
    let (mut keys, mut ahead) = (0, script);
    while pop(&mut ahead).is_some_and(|push| is_key(push.data)) {
        (keys, script) = (keys + 1, ahead);
    }
    pop_key_count(&mut script) == Some(keys)
        && script.is_empty()
        && (required..=most_keys).contains(&keys)
}

/// A number from 1 to 20 in its shortest form.
fn pop_key_count(script: &mut &[u8]) -> Option<usize> {
    let instruction = pop(script)?;
    match (instruction.opcode, instruction.data) {
        (opcode @ OP_1..=OP_16, _) => Some(usize::from(opcode - OP_1) + 1),
        (1, &[count @ 17..=20]) => Some(count.into()),
        _ => None,
    }
}
