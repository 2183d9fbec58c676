//! What a script is: its type, its address and its text. Nothing here fails.

mod asm;
mod bytes;
mod instruction;
mod kind;
mod name;
#[cfg(test)]
mod tests;

pub use bytes::ScriptBytes;
pub use kind::ScriptType;
pub(crate) use kind::classify;
pub use name::NameOperation;

use crate::{Address, Network, address::Form, network::Family};

/// A longer script cannot be executed.
pub(crate) const MAX_SCRIPT_SIZE: usize = 10_000;

/// A classified script.
///
/// ```
/// use blkdat::{Network, Script};
///
/// let script = Script::new(&[0x51, 0x02, 0x4e, 0x73], Some(Network::Bitcoin));
/// assert_eq!(script.kind().name(), "anchor");
/// assert_eq!(script.address().unwrap().to_string(), "bc1pfeessrawgf");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Script<'a> {
    bytes: &'a [u8],
    network: Option<Network>,
    kind: ScriptType,
    /// The hash, key or witness program.
    payee: &'a [u8],
}

impl<'a> Script<'a> {
    /// Classifies any bytes. Without a network, types are Bitcoin's and there are no addresses.
    #[inline]
    pub fn new(bytes: &'a [u8], network: Option<Network>) -> Self {
        let ordinary = split_name(bytes, network).map_or(bytes, |(_, rest)| rest);
        let (kind, payee) = classify(ordinary, Family::of(network));
        Self { bytes, network, kind, payee }
    }

    /// The whole script.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The type; on Namecoin, that of what follows a name operation.
    #[inline]
    pub fn kind(&self) -> ScriptType {
        self.kind
    }

    /// The address. As in Bitcoin Core, pay-to-pubkey and bare multisig have none.
    #[inline]
    pub fn address(&self) -> Option<Address> {
        let form = match self.kind {
            ScriptType::PubkeyHash => Form::PubkeyHash,
            ScriptType::ScriptHash => Form::ScriptHash,
            ScriptType::WitnessV0KeyHash
            | ScriptType::WitnessV0ScriptHash
            | ScriptType::WitnessV1Taproot
            | ScriptType::Anchor
            | ScriptType::WitnessUnknown => {
                let opcode = self.bytes[self.bytes.len() - self.payee.len() - 2];
                Form::Witness { version: kind::witness_version(opcode) }
            }
            _ => return None,
        };
        Address::new(self.network?, form, self.payee)
    }

    /// For pay-to-pubkey, the legacy address of the key, which many explorers show.
    pub fn pubkey_address(&self) -> Option<Address> {
        let network = self.network.filter(|_| self.kind == ScriptType::Pubkey)?;
        let hash = bitcoin_hashes::hash160::Hash::hash(self.payee);
        Address::new(network, Form::PubkeyHash, hash.as_byte_array())
    }

    /// The name operation, on Namecoin's networks.
    pub fn name_operation(&self) -> Option<NameOperation<'a>> {
        split_name(self.bytes, self.network).map(|(operation, _)| operation)
    }

    /// Whether nodes leave an output with this script out of the UTXO set.
    #[inline]
    pub fn is_unspendable(&self) -> bool {
        is_unspendable(self.bytes)
    }

    /// What follows `OP_RETURN`: the pushed data, joined, and then any push that is cut short.
    pub fn null_data(&self) -> Option<Vec<u8>> {
        let (mut rest, mut data) =
            (self.bytes.strip_prefix(&[instruction::OP_RETURN])?, Vec::new());
        while let Some(instruction) = instruction::pop(&mut rest) {
            data.extend_from_slice(instruction.data);
        }
        data.extend_from_slice(rest);
        Some(data)
    }

    /// Appends the ASCII text that Bitcoin Core gives as an output script's `asm`.
    pub fn write_asm(&self, out: &mut Vec<u8>) {
        asm::write(self.bytes, false, out);
    }

    /// Appends an input script's `asm`, in which signatures end in a hash type such as `[ALL]`.
    pub fn write_input_asm(&self, out: &mut Vec<u8>) {
        asm::write(self.bytes, !self.is_unspendable(), out);
    }
}

#[inline]
pub(crate) fn is_unspendable(script: &[u8]) -> bool {
    script.first() == Some(&instruction::OP_RETURN) || script.len() > MAX_SCRIPT_SIZE
}

#[inline]
fn split_name(bytes: &[u8], network: Option<Network>) -> Option<(NameOperation<'_>, &[u8])> {
    (Family::of(network) == Family::Namecoin).then(|| NameOperation::split(bytes))?
}

impl Family {
    /// An unknown network is read by Bitcoin's rules.
    #[inline]
    pub(crate) fn of(network: Option<Network>) -> Self {
        network.map_or(Self::Bitcoin, |network| network.params().family)
    }
}
