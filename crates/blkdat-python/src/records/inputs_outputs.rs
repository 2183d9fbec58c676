//! The inputs and outputs of a transaction.

use blkdat::{Coin, Network, OutPoint, Script, Witness};
use bytes::Bytes;
use pyo3::prelude::*;

use super::{Transaction, or_none};

/// A transaction's input.
#[pyclass(module = "blkdat", frozen)]
pub struct Input {
    transaction: Transaction,
    /// The position in the transaction.
    #[pyo3(get)]
    input_index: usize,
    outpoint: Option<OutPoint>,
    script_sig: Bytes,
    /// The sequence number.
    #[pyo3(get)]
    sequence: u32,
    witness: Vec<Bytes>,
}

impl Input {
    pub(super) fn new(
        transaction: &Transaction,
        input_index: usize,
        input: blkdat::Input<'_>,
        witness: Witness<'_>,
    ) -> Self {
        Self {
            transaction: transaction.clone(),
            input_index,
            outpoint: (!transaction.is_coinbase()).then(|| input.outpoint()),
            script_sig: transaction.share(input.script_sig()),
            sequence: input.sequence(),
            witness: witness.items().map(|item| transaction.share(item)).collect(),
        }
    }
}

#[pymethods]
impl Input {
    /// The transaction that made the spent output, in hex; None in a coinbase.
    #[getter]
    fn spent_txid(&self) -> Option<String> {
        Some(self.outpoint?.txid.to_string())
    }

    /// The position of the spent output in its transaction; None in a coinbase.
    #[getter]
    fn spent_output_index(&self) -> Option<u32> {
        Some(self.outpoint?.index)
    }

    /// The unlocking script; in a coinbase, whatever the miner chose.
    #[getter]
    fn script_sig(&self) -> &[u8] {
        &self.script_sig
    }

    /// The witness items, from the bottom of the stack.
    #[getter]
    fn witness(&self) -> Vec<&[u8]> {
        self.witness.iter().map(|item| &item[..]).collect()
    }

    /// What the input spends; None in a coinbase, or if it is not in the source.
    ///
    /// The first one read pairs the chain's undo files, or without them passes over the chain.
    #[getter]
    fn spent_output(&self, py: Python<'_>) -> PyResult<Option<SpentOutput>> {
        Ok(self.transaction.spent(py)?.outputs[self.input_index].clone())
    }

    fn __repr__(&self) -> String {
        let spent = self.outpoint.map_or_else(
            || "spent_txid=None".into(),
            |OutPoint { txid, index }| format!("spent_txid='{txid}', spent_output_index={index}"),
        );
        format!("Input(input_index={}, {spent})", self.input_index)
    }
}

/// Defines a class for an amount locked by a script, with one attribute of its own that leads its
/// printed form.
macro_rules! output_class {
    (
        $(#[$doc:meta])* $class:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }
        shown as $shown:expr
    ) => {
        $(#[$doc])*
        #[pyclass(module = "blkdat", frozen)]
        #[derive(Clone)]
        pub struct $class {
            $($(#[$field_doc])* #[pyo3(get)] $field: $type,)*
            /// The amount in satoshis.
            #[pyo3(get)]
            value: i64,
            script_pubkey: Bytes,
            network: Option<Network>,
        }

        impl $class {
            fn script(&self) -> Script<'_> {
                Script::new(&self.script_pubkey, self.network)
            }
        }

        #[pymethods]
        impl $class {
            /// The locking script.
            #[getter]
            fn script_pubkey(&self) -> &[u8] {
                &self.script_pubkey
            }

            /// The script's type, as Bitcoin Core names it.
            #[getter]
            fn script_type(&self) -> &'static str {
                self.script().kind().name()
            }

            /// The address, as Bitcoin Core gives it: None for pay-to-pubkey and bare multisig.
            #[getter]
            fn address(&self) -> Option<String> {
                Some(self.script().address()?.to_string())
            }

            /// The legacy address of a pay-to-pubkey script's key; otherwise None.
            #[getter]
            fn pubkey_address(&self) -> Option<String> {
                Some(self.script().pubkey_address()?.to_string())
            }

            /// The script's instructions, as Bitcoin Core prints them.
            #[getter]
            fn script_asm(&self) -> String {
                let mut asm = Vec::new();
                self.script().write_asm(&mut asm);
                String::from_utf8_lossy_owned(asm)
            }

            fn __repr__(&self) -> String {
                let shown: fn(&Self) -> String = $shown;
                let address = self.address().map_or("None".into(), |text| format!("'{text}'"));
                format!(
                    "{}({}, value={}, script_type='{}', address={address})",
                    stringify!($class),
                    shown(self),
                    self.value,
                    self.script_type()
                )
            }
        }
    };
}

output_class! {
    /// A transaction's output.
    Output {
        /// The position in the transaction.
        output_index: usize,
    }
    shown as |output| format!("output_index={}", output.output_index)
}

output_class! {
    /// The output that an input spends.
    SpentOutput {
        /// The height at which it was made; None where an old undo record does not have it.
        height: Option<u32>,
    }
    shown as |output| format!("height={}", or_none(output.height))
}

impl Output {
    pub(super) fn new(transaction: &Transaction, index: usize, output: blkdat::Output<'_>) -> Self {
        Self {
            output_index: index,
            value: output.value(),
            script_pubkey: transaction.share(output.script_pubkey()),
            network: transaction.network(),
        }
    }
}

impl SpentOutput {
    pub(super) fn new(coin: Coin<'_>, network: Option<Network>) -> Self {
        let script_pubkey = Bytes::copy_from_slice(&coin.script_pubkey());
        Self { height: coin.height(), value: coin.value(), script_pubkey, network }
    }
}
