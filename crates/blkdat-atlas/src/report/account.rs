//! A found address: its coins, and their division among countries and languages.

use std::{collections::HashMap, ops::Range};

use arrow_array::{cast::AsArray, types::Int64Type};
use blkdat::{Address, Chain, Network};
use blkdat_analysis::{Accounts, AddressList, Query};

use super::{
    Amounts,
    code::Code,
    mentions::{Mentions, Page},
    network::translate,
};
use crate::Result;

/// What pages are grouped by.
#[derive(Clone, Copy)]
pub(super) enum Axis {
    Country,
    Language,
}

impl Axis {
    pub const ALL: [Self; 2] = [Self::Country, Self::Language];

    pub fn name(self) -> &'static str {
        ["country", "language"][self as usize]
    }

    pub fn plural(self) -> &'static str {
        ["countries", "languages"][self as usize]
    }

    pub fn of(self, page: &Page) -> Option<Code> {
        match self {
            Self::Country => page.placement.map(|placement| placement.country),
            Self::Language => page.language,
        }
    }
}

type PageCount = (Option<Code>, u64);

pub(super) struct Account {
    /// As the pages have it.
    pub address: String,
    pub on_chain: Address,
    pub amounts: Amounts,
    /// Its place among [`Mentions::kept`].
    pub mentions: Range<usize>,
    /// For each axis, its pages by code in the order of the codes. Never empty.
    pages: [Box<[PageCount]>; 2],
}

/// What one country or language has of an address.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub code: Option<Code>,
    pub page_count: u64,
    pub amounts: Amounts,
}

impl Account {
    /// Divides by pages. Rounding the running sum, not each part, makes the parts add up.
    pub fn divide(&self, axis: Axis, amount: i64) -> impl Iterator<Item = (Option<Code>, i64)> {
        let weights = &self.pages[axis as usize];
        let total: u64 = weights.iter().map(|(_, pages)| pages).sum();
        let (mut passed, mut given) = (0, 0);
        weights.iter().map(move |&(code, pages)| {
            passed += pages;
            let due = (i128::from(amount) * i128::from(passed) / i128::from(total)) as i64;
            (code, due - std::mem::replace(&mut given, due))
        })
    }

    /// Each part's `received` is its other two amounts, so that no rounding sets them at odds.
    pub fn parts(&self, axis: Axis) -> impl Iterator<Item = Part> {
        let Amounts { balance, sent, .. } = self.amounts;
        let amounts = self.divide(axis, balance).zip(self.divide(axis, sent));
        amounts.zip(&self.pages[axis as usize]).map(
            |(((_, balance), (_, sent)), &(code, pages))| {
                let amounts = Amounts { balance, received: balance + sent, sent };
                Part { code, page_count: pages, amounts }
            },
        )
    }
}

/// An empty account for each address, in the order of their texts.
pub(super) fn open(mentions: &Mentions, network: Network) -> Vec<Account> {
    let (mut accounts, mut start) = (Vec::new(), 0);
    for (address, own) in mentions.by_address() {
        let pages = Axis::ALL.map(|axis| {
            let mut codes: Vec<_> =
                own.iter().filter_map(|mention| axis.of(mentions.page_of(mention))).collect();
            codes.sort_unstable();
            let counts = codes.chunk_by(Code::eq).map(|same| (Some(same[0]), same.len() as u64));
            if codes.is_empty() { Box::from([(None, own.len() as u64)]) } else { counts.collect() }
        });
        accounts.push(Account {
            address: address.to_string(),
            on_chain: translate(address, network),
            amounts: Amounts::default(),
            mentions: start..start + own.len(),
            pages,
        });
        start += own.len();
    }
    accounts.sort_unstable_by(|a, b| a.address.cmp(&b.address));
    accounts
}

/// The positions of accounts, by their addresses as the chain's tables write them.
pub(super) type ByText = HashMap<String, usize>;

pub(super) fn by_text(accounts: &[Account]) -> ByText {
    accounts.iter().enumerate().map(|(at, account)| (account.on_chain.to_string(), at)).collect()
}

/// Fills in the amounts. Their sum fits 64 bits, and so then does every other sum of a report.
pub(super) fn settle(
    accounts: &mut [Account],
    by_text: &ByText,
    found: &AddressList,
    history: &Chain,
) -> Result<()> {
    let columns = ["address", "received", "sent"].map(String::from);
    let query = Query::new().addresses(found.clone());
    for batch in Accounts::new(history, query)?.balances(Some(&columns))? {
        let batch = batch.map_err(blkdat_analysis::Error::from)?;
        let [received, sent] =
            ["received", "sent"].map(|name| batch[name].as_primitive::<Int64Type>());
        for (row, address) in batch["address"].as_string::<i32>().iter().enumerate() {
            let at = by_text[address.expect("only scripts with a found address are asked for")];
            let (received, sent) = (received.value(row), sent.value(row));
            accounts[at].amounts = Amounts { balance: received - sent, received, sent };
        }
    }
    let sum: i128 = accounts.iter().map(|account| i128::from(account.amounts.received)).sum();
    match i64::try_from(sum) {
        Ok(_) => Ok(()),
        Err(_) => Err(crate::Error::TooMuchReceived { sum }),
    }
}
