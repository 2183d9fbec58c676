//! The addresses that a job is limited to.

use std::{
    collections::HashSet,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
    sync::Arc,
};

use blkdat::{Address, Network, ParseAddressError, Script};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};

/// A word of this length beside an address is taken for another one, not for a label.
const SHORTEST_USUAL_ADDRESS: usize = 25;

/// In a title or header, a word of this length with a digit is taken for a broken address.
const SHORTEST_ADDRESS: usize = 14;

/// Room for 100,000 addresses. It keeps a file that is not text from filling memory.
const LONGEST_LINE: u64 = 8 << 20;

/// A set of addresses. It is cheap to clone.
///
/// ```
/// use blkdat::Network;
/// use blkdat_analysis::AddressList;
///
/// let texts = ["1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"];
/// assert_eq!(AddressList::parse(texts, Network::Bitcoin)?.iter().len(), 1);
/// assert!(AddressList::parse(texts, Network::Litecoin).is_err());
/// # Ok::<(), blkdat_analysis::Error>(())
/// ```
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
        let file = File::open(path).map_err(blkdat::Error::io(&name))?;
        // UTF-8, unless a byte-order mark says otherwise.
        let mut decoding = DecodeReaderBytesBuilder::new();
        let mut text = BufReader::new(
            decoding.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(file),
        );

        let (mut addresses, mut bytes, mut number) = (HashSet::new(), Vec::new(), 0);
        loop {
            bytes.clear();
            let read = text.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes);
            match read.map_err(blkdat::Error::io(&name))? as u64 {
                0 => break,
                LONGEST_LINE => {
                    let cause = format!(
                        "line {} is over 8 MiB; the file must be text, such as one address to a line",
                        number + 1
                    );
                    return Err(blkdat::Error::BadSource { path: name, cause }.into());
                }
                _ => {}
            }
            for line in String::from_utf8_lossy(&bytes).lines().flat_map(|line| line.split('\r')) {
                number += 1;
                read_line(line, network, &mut addresses).map_err(|(word, cause)| {
                    bad_address(format!("{name}, line {number}"), word, network, cause)
                })?;
            }
        }
        if addresses.is_empty() {
            return Err(Error::NoAddresses { file: name });
        }
        Ok(Self(Arc::new(addresses)))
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
    addresses: &mut HashSet<Address>,
) -> Result<(), (&'a str, ParseAddressError)> {
    if line.trim_start_matches([' ', '\t', '"']).starts_with('#') {
        return Ok(());
    }
    let (is_first, mut has_address, mut others) = (addresses.is_empty(), false, Vec::new());
    for word in line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        match Address::parse(word, network) {
            Ok(address) => {
                addresses.insert(address);
                has_address = true;
            }
            Err(cause) => others.push((word, cause)),
        }
    }

    let is_total = others.first().is_some_and(|(word, _)| word.eq_ignore_ascii_case("total"));
    let suspect_from = match has_address {
        true => SHORTEST_USUAL_ADDRESS,
        false if is_first || is_total => SHORTEST_ADDRESS,
        false => return others.into_iter().max_by_key(|(word, _)| word.len()).map_or(Ok(()), Err),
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
