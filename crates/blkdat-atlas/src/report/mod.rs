//! Joins hits with a chain, and divides their coins among countries and languages.

mod account;
mod code;
mod directory;
mod flows;
mod groups;
mod mentions;
mod network;
mod page;
mod quotes;
mod read;
mod summary;
mod tables;

use std::path::Path;

use blkdat::Chain;
use blkdat_analysis::{Accounts, AddressList, Cutoff, Query};
use blkdat_spill::with_spent_outputs;
pub use summary::{Amounts, ReportSummary, Spending};

use self::{
    account::Axis, directory::Directory, flows::Flow, groups::Group, mentions::Mentions,
    quotes::Quotes,
};
use crate::{CountrySource, Result};

/// The name of the format, in `report.json`.
const FORMAT: &str = "blkdat-atlas-report";
/// The version of the format of a report's files.
const VERSION: u64 = 1;

/// The coins of the addresses that a scan found, by country and by language.
///
/// An address seen in several countries is divided among them by its number of pages in each, to
/// the satoshi. It is of unknown country only if none of its pages has one. Languages go likewise.
///
/// ```
/// # let testdata = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
/// # let folder = tempfile::tempdir().unwrap();
/// # let (hits, out) = (folder.path().join("hits.csv"), folder.path().join("atlas"));
/// # std::fs::write(&hits, "address,url,country,language\nbc1pfeessrawgf,http://a.de/,DE,de").unwrap();
/// let chain = blkdat::open(testdata)?;
/// let summary = blkdat_atlas::Report::new().write([hits], &chain, out)?;
/// assert_eq!(summary.world.balance, summary.world.received - summary.world.sent);
/// # Ok::<(), blkdat_atlas::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Report {
    max_addresses: u32,
    country_sources: Option<Vec<CountrySource>>,
    cutoff: Option<Cutoff>,
}

/// All that a report's files are made from.
struct Findings {
    summary: ReportSummary,
    mentions: Mentions,
    accounts: Vec<account::Account>,
    world: Group,
    countries: Vec<Group>,
    languages: Vec<Group>,
    flows: Vec<Flow>,
}

impl Report {
    /// The default of [`max_addresses`](Self::max_addresses).
    pub const MAX_ADDRESSES: u32 = 20;

    /// A report at the tip, with the countries that the scan chose.
    pub fn new() -> Self {
        Self { max_addresses: Self::MAX_ADDRESSES, country_sources: None, cutoff: None }
    }

    /// Leaves out pages with more addresses than this, such as explorers and rich lists.
    pub fn max_addresses(self, max_addresses: u32) -> Self {
        Self { max_addresses, ..self }
    }

    /// Takes a page's country from the first of these signals that has an answer.
    pub fn country_sources(self, trusted: impl Into<Option<Vec<CountrySource>>>) -> Self {
        Self { country_sources: trusted.into(), ..self }
    }

    /// Draws up the accounts at a height or the end of a day, not at the tip.
    pub fn at(self, cutoff: impl Into<Option<Cutoff>>) -> Self {
        Self { cutoff: cutoff.into(), ..self }
    }

    /// Writes the tables and `index.html` into a directory, which is made if need be.
    ///
    /// Each of `hits` is a Parquet, CSV or JSON Lines file, a directory of them or a glob, in the
    /// chain's store; WARC and WET files are scanned with the defaults.
    /// The chain must be Bitcoin's or one of its test networks', from genesis on.
    /// An earlier report is replaced once the new one is whole; no other file is.
    pub fn write(
        &self,
        hits: impl IntoIterator<Item = impl AsRef<Path>>,
        chain: &Chain,
        directory: impl AsRef<Path>,
    ) -> Result<ReportSummary> {
        self.check()?;
        let network = network::require_bitcoin(chain)?;
        let query = self.cutoff.into_iter().fold(Query::new(), Query::at);
        let history = Accounts::new(chain, query)?.history().clone();
        let files = read::list(hits, chain.options())?;
        let directory = Directory::claim(directory.as_ref())?;

        let quotes = Quotes::new(directory.path())?;
        let mentions = read::mentions(files, self, quotes, chain.options())?;
        let mut accounts = account::open(&mentions, network);
        let (mut flows, mut spending) = Default::default();
        if !accounts.is_empty() {
            let history = with_spent_outputs(&history)?;
            let found: AddressList = accounts.iter().map(|account| account.on_chain).collect();
            let by_text = account::by_text(&accounts);
            account::settle(&mut accounts, &by_text, &found, &history)?;
            (flows, spending) = flows::between(&accounts, &by_text, &found, &history)?;
        }

        let world = groups::world(&accounts, &mentions);
        let [countries, languages] = Axis::ALL.map(|axis| groups::by(axis, &accounts, &mentions));
        let summary = ReportSummary::new(self, &history, &mentions, &world, &countries, spending);
        let findings = Findings { summary, mentions, accounts, world, countries, languages, flows };
        directory.fill(&findings, chain.options())?;
        Ok(findings.summary)
    }

    fn check(&self) -> blkdat::Result<()> {
        let (name, value, reason) = if self.max_addresses == 0 {
            ("max_addresses", "0", "that leaves out every page")
        } else if self.country_sources.as_ref().is_some_and(Vec::is_empty) {
            ("country_sources", "", "name at least one of domain, locale, language and ip")
        } else if self.cutoff == Some(Cutoff::MonthEnds) {
            ("month_ends", "true", "a report has one cut-off")
        } else {
            return Ok(());
        };
        Err(blkdat::Error::invalid(name, value, reason))
    }
}

impl Default for Report {
    fn default() -> Self {
        Self::new()
    }
}
