//! What a vertex stands for. Its key holds all of that, so two vertices never share an id.

use blkdat::{Network, Script, Txid};

const SCRIPT: u8 = 0;
const TRANSACTION: u8 = 1;

pub(super) fn write_script_key(key: &mut Vec<u8>, script: &[u8], network: Option<Network>) {
    key.push(SCRIPT);
    // On Namecoin, scripts with different name operations pay the same address.
    if matches!(
        network,
        Some(Network::Namecoin | Network::NamecoinTestnet | Network::NamecoinRegtest)
    ) && let Some(address) = Script::new(script, network).address()
    {
        return key.extend_from_slice(&address.script_pubkey());
    }
    key.extend_from_slice(script);
}

pub(super) fn write_transaction_key(key: &mut Vec<u8>, txid: Txid) {
    key.push(TRANSACTION);
    key.extend(txid.to_display_bytes());
}

/// `None` for a transaction.
pub(super) fn script_of(key: &[u8], network: Option<Network>) -> Option<Script<'_>> {
    Some(Script::new(key.strip_prefix(&[SCRIPT])?, network))
}

/// The id of one vertex after another. It is encoded again only when the vertex changes.
pub(super) struct Label {
    network: Option<Network>,
    key: Vec<u8>,
    pub id: String,
    pub kind: &'static str,
}

impl Label {
    pub fn new(network: Option<Network>) -> Self {
        Self { network, key: Vec::new(), id: String::new(), kind: "" }
    }

    pub fn of(&mut self, key: &[u8]) -> &Self {
        if self.key == key {
            return self;
        }
        key.clone_into(&mut self.key);
        self.id.clear();
        let hex = || const_hex::encode(&key[1..]);
        self.kind = match script_of(key, self.network).map(|script| script.address()) {
            Some(Some(address)) => {
                self.id += &address.to_text();
                "address"
            }
            Some(None) => {
                self.id.extend(["script:", &hex()]);
                "script"
            }
            None => {
                self.id.extend(["tx:", &hex()]);
                "transaction"
            }
        };
        self
    }
}
