//! A report in a few figures.

use std::ops::AddAssign;

use blkdat::{BlockHash, Chain, Network};
use serde::Serialize;

use super::{Report, groups::Group, mentions::Mentions};
use crate::CountrySource;

/// What [`Report::write`] found. `report.json` has it too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReportSummary {
    /// The chain's network.
    pub network: String,
    /// Whether the amounts are test coins, held by the scripts of the found addresses.
    pub is_test_network: bool,
    /// The height of the last block that counts.
    pub height: u32,
    /// That block's hash.
    pub block_hash: BlockHash,
    /// The time in its header, in seconds since 1970.
    pub block_time: u32,
    /// Pages with more addresses than this were left out.
    pub max_addresses: u32,
    /// The signals that were trusted, unless they are the scan's own choice.
    pub country_sources: Option<Vec<CountrySource>>,
    /// Where crawl files were given, their records and images that could not be read whole.
    pub skipped_records: u64,
    /// The rows that were read.
    pub hits: u64,
    /// Those whose address and page an earlier row had.
    pub repeated_hits: u64,
    /// The pages that were left out for having too many addresses.
    pub list_pages: u64,
    /// The addresses that were seen only there.
    pub list_addresses: u64,
    /// The pages that count.
    pub pages: u64,
    /// The addresses on them.
    pub addresses: u64,
    /// The countries that have an address.
    pub countries: u64,
    /// The amounts of all those addresses.
    pub world: Amounts,
    /// The part of that which has no country.
    pub unknown_country: Amounts,
    /// Where the world's `sent` went.
    pub spending: Spending,
}

/// The satoshis of an address, or of a part or a sum of addresses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Amounts {
    /// `received` less `sent`.
    pub balance: i64,
    /// What was paid to it, change included.
    pub received: i64,
    /// What was spent from it.
    pub sent: i64,
}

/// The satoshis that the found addresses sent, by where they went. The parts add up to `sent`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Spending {
    /// To another found address: the sum of the flows.
    pub to_found: i64,
    /// Back to the address that sent them.
    pub to_self: i64,
    /// To scripts that were not found.
    pub to_others: i64,
    /// Into transactions with too many pairs of a sender and a receiver to trace.
    pub through_large_transactions: i64,
    /// To miners, in the other transactions.
    pub fees: i64,
}

impl Amounts {
    pub(super) const NAMES: [&str; 3] = ["balance", "received", "sent"];

    /// In the order of [`NAMES`](Self::NAMES).
    pub(super) fn each(self) -> [i64; 3] {
        [self.balance, self.received, self.sent]
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.balance += other.balance;
        self.received += other.received;
        self.sent += other.sent;
    }
}

impl ReportSummary {
    pub(super) fn new(
        report: &Report,
        history: &Chain,
        mentions: &Mentions,
        world: &Group,
        countries: &[Group],
        spending: Spending,
    ) -> Self {
        let last = history.info(history.len() - 1).expect("a history has its genesis block");
        let unknown = countries.iter().find(|country| country.code.is_none());
        Self {
            network: history.coverage().network,
            is_test_network: history.network() != Some(Network::Bitcoin),
            height: history.len() as u32 - 1,
            block_hash: last.hash,
            block_time: last.time,
            max_addresses: report.max_addresses,
            country_sources: report.country_sources.clone(),
            skipped_records: mentions.skipped_records,
            hits: mentions.hits,
            repeated_hits: mentions.repeated_hits,
            list_pages: mentions.list_pages,
            list_addresses: mentions.list_addresses,
            pages: world.page_count,
            addresses: world.members.len() as u64,
            countries: countries.iter().filter(|country| country.code.is_some()).count() as u64,
            world: world.total,
            unknown_country: unknown.map(|country| country.total).unwrap_or_default(),
            spending,
        }
    }
}
