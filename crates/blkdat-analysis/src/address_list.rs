//! The addresses that a job is limited to.

use std::{collections::HashSet, fs, path::Path, sync::Arc};

use blkdat::{Address, Network, ParseAddressError, Script};

use crate::{Error, Result};

/// A word of this length beside an address is taken for another one, not for a label.
const SHORTEST_USUAL_ADDRESS: usize = 25;

/// In a title or header, a word of this length with a digit is taken for a broken address.
const SHORTEST_ADDRESS: usize = 14;

/// A set of addresses. It is cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AddressList(Arc<HashSet<Address>>);

impl AddressList {
    /// Takes texts that are each one address. A bad one is named by its position, from 1.
    pub fn parse(
        texts: impl IntoIterator<Item = impl AsRef<str>>,
        network: Network,
    ) -> Result<Self> {
        let parse = |(index, text): (usize, &str)| {
            let bad = |cause| bad_address(format!("address {}", index + 1), text, network, cause);
            Address::parse(text.trim(), network).map_err(bad)
        };
        texts.into_iter().enumerate().map(|(index, text)| parse((index, text.as_ref()))).collect()
    }

    /// Reads every address in a text file, such as a plain list or a spreadsheet's CSV.
    ///
    /// Titles and headers before the first address, other columns, blank lines and lines that start
    /// with `#` or `Total` are passed over. Any other line without a valid address is an error that
    /// names it.
    pub fn read(path: impl AsRef<Path>, network: Network) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let bytes = fs::read(path).map_err(blkdat::Error::io(&name))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;

        let mut addresses = Vec::new();
        for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
            read_line(line, network, &mut addresses).map_err(|(word, cause)| {
                bad_address(format!("{name}, line {}", index + 1), word, network, cause)
            })?;
        }
        if addresses.is_empty() {
            return Err(Error::NoAddresses { file: name });
        }
        Ok(addresses.into_iter().collect())
    }

    /// Whether the script's address is one of these.
    pub fn contains(&self, script: &Script<'_>) -> bool {
        script.address().is_some_and(|address| self.0.contains(&address))
    }

    /// The addresses, in no order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Address> {
        self.0.iter()
    }
}

impl FromIterator<Address> for AddressList {
    fn from_iter<I: IntoIterator<Item = Address>>(addresses: I) -> Self {
        Self(Arc::new(addresses.into_iter().collect()))
    }
}

/// Addresses hold only letters and digits, so no separator or kind of quote needs to be known.
fn read_line<'a>(
    line: &'a str,
    network: Network,
    addresses: &mut Vec<Address>,
) -> Result<(), (&'a str, ParseAddressError)> {
    if line.trim_start_matches([' ', '\t', '"']).starts_with('#') {
        return Ok(());
    }
    let (known, mut others) = (addresses.len(), Vec::new());
    for word in line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        match Address::parse(word, network) {
            Ok(address) => addresses.push(address),
            Err(cause) => others.push((word, cause)),
        }
    }

    let is_total = others.first().is_some_and(|(word, _)| word.eq_ignore_ascii_case("total"));
    let suspect_from = match (known, addresses.len() - known) {
        (_, 1..) => SHORTEST_USUAL_ADDRESS,
        _ if known == 0 || is_total => SHORTEST_ADDRESS,
        (_, 0) => return others.into_iter().max_by_key(|(word, _)| word.len()).map_or(Ok(()), Err),
    };
    // Txids, scripts and amounts are all hexadecimal digits.
    let is_suspect = |word: &str| {
        word.len() >= suspect_from
            && word.bytes().any(|byte| byte.is_ascii_digit())
            && !word.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    others.into_iter().find(|(word, _)| is_suspect(word)).map_or(Ok(()), Err)
}

fn bad_address(place: String, text: &str, network: Network, cause: ParseAddressError) -> Error {
    Error::BadAddress { place, text: text.chars().take(100).collect(), network, cause }
}
