//! Which cut-offs and rows are wanted.

use std::borrow::Cow;

use blkdat::{Network, Script};

use super::Cutoff;
use crate::{AddressList, Result};

/// What [`Accounts`](crate::Accounts) are drawn up for. The default is everything, at the tip.
///
/// Amounts are satoshis. For unspent outputs, an output's value stands for the balance.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Query {
    pub(super) cutoffs: Vec<Cutoff>,
    pub(super) top: Option<u64>,
    pub(super) merge_pubkeys: bool,
    funded: bool,
    min_balance: Option<i128>,
    max_balance: Option<i128>,
    addresses: Option<AddressList>,
}

impl Query {
    /// Everything, at the tip.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a cut-off. With several, or with month ends, the tables start with the columns
    /// `cutoff_height` and `cutoff_date`; the chain is still read once.
    pub fn at(mut self, cutoff: Cutoff) -> Self {
        self.cutoffs.push(cutoff);
        self
    }

    /// Keeps only balances above zero.
    pub fn funded(self, funded: bool) -> Self {
        Self { funded, ..self }
    }

    /// Keeps only the largest of the balances that the other conditions leave, at each cut-off.
    /// Rows are then ordered by cut-off, falling balance, and the table's usual order.
    pub fn top(self, count: impl Into<Option<u64>>) -> Self {
        Self { top: count.into(), ..self }
    }

    /// Keeps only balances of at least this.
    pub fn min_balance(self, least: impl Into<Option<i128>>) -> Self {
        Self { min_balance: least.into(), ..self }
    }

    /// Keeps only balances of at most this.
    pub fn max_balance(self, most: impl Into<Option<i128>>) -> Self {
        Self { max_balance: most.into(), ..self }
    }

    /// Keeps only the scripts of these addresses. One that was never paid has no row.
    pub fn addresses(self, addresses: impl Into<Option<AddressList>>) -> Self {
        Self { addresses: addresses.into(), ..self }
    }

    /// Counts coins that were paid to a bare public key for that key's legacy address, as some
    /// explorers do. An unspent output keeps its script, and gains that address.
    pub fn merge_pubkeys(self, merge_pubkeys: bool) -> Self {
        Self { merge_pubkeys, ..self }
    }

    #[inline]
    pub(super) fn keeps(&self, balance: i128) -> bool {
        (balance > 0 || !self.funded)
            && self.min_balance.is_none_or(|least| balance >= least)
            && self.max_balance.is_none_or(|most| balance <= most)
    }

    pub(super) fn selector(&self, network: Option<Network>) -> Result<Selector> {
        if let Some((least, most)) = self.min_balance.zip(self.max_balance)
            && least > most
        {
            return Err(blkdat::Error::invalid(
                "min_balance",
                least,
                format!("it is above max_balance, {most}"),
            )
            .into());
        }
        let mut listed = self.addresses.iter().flat_map(AddressList::iter);
        if let Some(foreign) = listed.find(|address| Some(address.network()) != network) {
            return Err(blkdat::Error::invalid(
                "addresses",
                foreign,
                "the source is of another network",
            )
            .into());
        }
        Ok(Selector {
            network,
            merge_pubkeys: self.merge_pubkeys,
            addresses: self.addresses.clone(),
        })
    }
}

/// The part of a query that looks at scripts.
#[derive(Debug, Clone)]
pub(super) struct Selector {
    pub network: Option<Network>,
    pub merge_pubkeys: bool,
    pub addresses: Option<AddressList>,
}

impl Selector {
    /// The script that a coin counts for, if that is wanted.
    #[inline]
    pub fn select<'a>(&self, script: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        if !self.merge_pubkeys && self.addresses.is_none() {
            return Some(script.into());
        }
        self.look_at(script)
    }

    fn look_at<'a>(&self, script: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        // A key's legacy script is the same on every network, known or not.
        let network = self.network.or(Some(Network::Bitcoin));
        let legacy = self.merge_pubkeys.then(|| Script::new(script, network).pubkey_address());
        let script = legacy
            .flatten()
            .map_or(Cow::from(script), |address| address.script_pubkey().to_vec().into());
        let is_listed = |list: &AddressList| list.contains(&Script::new(&script, network));
        self.addresses.as_ref().is_none_or(is_listed).then_some(script)
    }
}
