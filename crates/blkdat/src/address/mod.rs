//! Addresses: the text forms of output scripts. Nothing here allocates.

mod base58;
mod bech32;
mod error;
mod prefixes;
#[cfg(test)]
mod tests;

use std::{fmt, ops::Deref};

use bech32::Hrp;
pub use error::ParseAddressError;
use prefixes::Prefixes;

use crate::{Network, ScriptBytes};

const MAX_PROGRAM: usize = 40;
const MAX_TEXT: usize = Hrp::MOST_BYTES + bech32::MOST_SYMBOLS;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    PubkeyHash,
    ScriptHash,
    Witness { version: u8 },
}

/// An address of one network. It prints in the form that the network's node writes.
///
/// ```
/// use blkdat::{Address, Network};
///
/// let address = Address::parse("BC1PFEESSRAWGF", Network::Bitcoin)?;
/// assert_eq!(*address.script_pubkey(), [0x51, 0x02, 0x4e, 0x73]);
/// assert_eq!(address.to_string(), "bc1pfeessrawgf");
/// # Ok::<(), blkdat::ParseAddressError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    network: Network,
    form: Form,
    len: u8,
    /// The hash or witness program, followed by zeros.
    payload: [u8; MAX_PROGRAM],
}

impl Address {
    /// `None` if the network has no addresses of this form.
    #[inline]
    pub(crate) fn new(network: Network, form: Form, bytes: &[u8]) -> Option<Self> {
        if matches!(form, Form::Witness { .. }) && Prefixes::of(network).hrp.is_none() {
            return None;
        }
        let mut payload = [0; MAX_PROGRAM];
        // Copies of a fixed size need no call.
        match bytes.len() {
            20 => payload[..20].copy_from_slice(bytes),
            32 => payload[..32].copy_from_slice(bytes),
            len => payload[..len].copy_from_slice(bytes),
        }
        Some(Self { network, form, len: bytes.len() as u8, payload })
    }

    /// Reads exactly one address, without surrounding space.
    ///
    /// Lengths and alphabets are checked before anything is hashed, so other text is cheap to try.
    pub fn parse(text: &str, network: Network) -> Result<Self, ParseAddressError> {
        let (text, prefixes) = (text.as_bytes(), Prefixes::of(network));
        let mut program = [0; MAX_PROGRAM];
        let address = if let Some(hrp) = prefixes.hrp.as_ref().filter(|hrp| hrp.starts(text)) {
            match hrp.decode(text, &mut program) {
                Ok((version, program)) => Self::new(network, Form::Witness { version }, program),
                // Namecoin's legacy addresses can start with "NC1".
                Err(error) => return Self::parse_base58(text, network).map_err(|_| error),
            }
        } else {
            match Self::parse_base58(text, network) {
                Err(_) if is_segwit_address(text) => None,
                parsed => return parsed,
            }
        };
        address.ok_or(ParseAddressError::OtherNetwork)
    }

    fn parse_base58(text: &[u8], network: Network) -> Result<Self, ParseAddressError> {
        let prefixes = Prefixes::of(network);
        let [version, hash @ ..] = base58::decode(text)?;
        let address = if version == prefixes.pubkey_hash {
            Self::new(network, Form::PubkeyHash, &hash)
        } else if version == prefixes.script_hash || Some(version) == prefixes.old_script_hash {
            Self::new(network, Form::ScriptHash, &hash)
        } else {
            None
        };
        address.ok_or(ParseAddressError::OtherNetwork)
    }

    /// The network.
    pub fn network(&self) -> Network {
        self.network
    }

    /// The output script that pays this address.
    pub fn script_pubkey(&self) -> ScriptBytes<'static> {
        let payload = &self.payload[..self.len.into()];
        match self.form {
            Form::PubkeyHash => ScriptBytes::pubkey_hash(payload),
            Form::ScriptHash => ScriptBytes::script_hash(payload),
            Form::Witness { version } => ScriptBytes::witness(version, payload),
        }
    }

    /// The text, on the stack.
    pub fn to_text(&self) -> AddressText {
        let mut bytes = [0; MAX_TEXT];
        let (start, end) = self.encode(&mut bytes);
        AddressText { bytes, start: start as u8, end: end as u8 }
    }

    /// Appends the text, which is ASCII. It is quicker than copying [`to_text`](Self::to_text).
    #[inline]
    pub fn write_to(&self, out: &mut Vec<u8>) {
        let at = out.len();
        out.extend_from_slice(&[0; MAX_TEXT]);
        let room = out.last_chunk_mut().expect("it was just added");
        let (start, end) = self.encode(room);
        if start > 0 {
            room.copy_within(start..end, 0);
        }
        out.truncate(at + end - start);
    }

    /// Gives the start and the end of the text.
    fn encode(&self, out: &mut [u8; MAX_TEXT]) -> (usize, usize) {
        let (prefixes, payload) = (Prefixes::of(self.network), &self.payload);
        match self.form {
            Form::PubkeyHash => base58::encode(prefixes.pubkey_hash, &payload[..20], out),
            Form::ScriptHash => base58::encode(prefixes.script_hash, &payload[..20], out),
            Form::Witness { version } => {
                let hrp = prefixes.hrp.as_ref().expect("checked when the address was made");
                // The usual lengths get an unrolled copy of the encoder each.
                match self.len {
                    20 => (0, hrp.encode(version, payload, 20, out)),
                    32 => (0, hrp.encode(version, payload, 32, out)),
                    len => (0, hrp.encode(version, payload, len.into(), out)),
                }
            }
        }
    }
}

/// Whether any network takes this as a segwit address.
fn is_segwit_address(text: &[u8]) -> bool {
    let mut hrps = Network::ALL.into_iter().filter_map(|known| Prefixes::of(known).hrp.as_ref());
    text.iter().take(Hrp::MOST_BYTES).any(|&byte| byte == b'1')
        && hrps.any(|hrp| hrp.starts(text) && hrp.decode(text, &mut [0; MAX_PROGRAM]).is_ok())
}

/// The value of each character of an alphabet, and 255 for all others.
const fn digit_values(alphabet: &[u8]) -> [u8; 256] {
    let (mut values, mut value) = ([u8::MAX; 256], 0);
    while value < alphabet.len() {
        values[alphabet[value] as usize] = value as u8;
        value += 1;
    }
    values
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The text of an [`Address`], held in place. It derefs to `str`.
#[derive(Clone, Copy)]
pub struct AddressText {
    bytes: [u8; MAX_TEXT],
    start: u8,
    end: u8,
}

impl Deref for AddressText {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        // SAFETY: the bytes start as zeros, and the encoders write only ASCII.
        unsafe { str::from_utf8_unchecked(&self.bytes[self.start.into()..self.end.into()]) }
    }
}

impl AsRef<str> for AddressText {
    #[inline]
    fn as_ref(&self) -> &str {
        self
    }
}

impl fmt::Debug for AddressText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
