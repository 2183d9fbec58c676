//! Which addresses are on which pages, each pair once, whatever the order of the hits.

use blkdat::Address;
use indexmap::{IndexMap, IndexSet};

use super::{
    code::Code,
    quotes::{Quote, Quotes},
};
use crate::{CountrySource, Method, Result};

/// A page's country. The better answer compares as less.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Placement {
    /// The position of the signal among those that are trusted.
    pub rank: u8,
    pub country: Code,
    pub source: Option<CountrySource>,
}

/// One row of hits, checked.
pub(super) struct Sighting<'a> {
    pub address: Address,
    pub url: &'a str,
    pub placement: Option<Placement>,
    pub language: Option<Code>,
    pub method: Option<Method>,
    pub context: &'a str,
    pub page_addresses: u32,
}

#[derive(Default)]
pub(super) struct Page {
    pub placement: Option<Placement>,
    pub language: Option<Code>,
    /// The most addresses that any row says it has, or that all its captures have, if that is more.
    address_count: u32,
}

/// An address on a page, by their numbers.
type Pair = (u32, u32);

/// Of the rows of one pair, the least is kept.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mention {
    page: u32,
    address: u32,
    pub method: Option<Method>,
    pub quote: Quote,
}

impl Mention {
    fn pair(&self) -> Pair {
        (self.address, self.page)
    }
}

/// The mentions that count, and how many did not.
pub(super) struct Mentions {
    /// Those of one address are together, in the order of their URLs.
    pub kept: Vec<Mention>,
    pub quotes: Quotes,
    /// Those of `kept`, in its order.
    addresses: Vec<Address>,
    pages: IndexMap<Box<str>, Page>,
    max_addresses: u32,
    pub skipped_records: u64,
    pub hits: u64,
    pub repeated_hits: u64,
    pub list_pages: u64,
    pub list_addresses: u64,
}

impl Mentions {
    /// Each address with its part of [`kept`](Self::kept).
    pub fn by_address(&self) -> impl Iterator<Item = (&Address, &[Mention])> {
        self.addresses.iter().zip(self.kept.chunk_by(|a, b| a.address == b.address))
    }

    pub fn page_of(&self, mention: &Mention) -> &Page {
        &self.pages[mention.page as usize]
    }

    pub fn url_of(&self, mention: &Mention) -> &str {
        self.pages.get_index(mention.page as usize).expect("a mention has its page").0
    }

    /// The pages that count.
    pub fn pages(&self) -> impl Iterator<Item = &Page> {
        self.pages.values().filter(|page| page.address_count <= self.max_addresses)
    }
}

/// Takes rows, and makes [`Mentions`] of them.
pub(super) struct Collector {
    max_addresses: u32,
    pages: IndexMap<Box<str>, Page>,
    addresses: IndexSet<Address>,
    /// The rows of pages that may count.
    mentions: Vec<Mention>,
    /// The rows of pages that are known to be lists, as most of a crawl's are.
    listed: Vec<Pair>,
    quotes: Quotes,
}

impl Collector {
    pub fn new(max_addresses: u32, quotes: Quotes) -> Self {
        let (pages, addresses, mentions, listed) = Default::default();
        Self { max_addresses, pages, addresses, mentions, listed, quotes }
    }

    pub fn add(&mut self, sighting: &Sighting<'_>) -> Result<()> {
        let known = self.pages.get_index_of(sighting.url);
        let at =
            known.unwrap_or_else(|| self.pages.insert_full(sighting.url.into(), Page::default()).0);
        let page = &mut self.pages[at];
        page.placement = page.placement.into_iter().chain(sighting.placement).min();
        page.language = page.language.into_iter().chain(sighting.language).min();
        page.address_count = page.address_count.max(sighting.page_addresses);
        let is_list = page.address_count > self.max_addresses;

        let number = |at| u32::try_from(at).map_err(|_| crate::Error::TooManyHits);
        let (address, page) =
            (number(self.addresses.insert_full(sighting.address).0)?, number(at)?);
        if is_list {
            self.listed.push((address, page));
        } else {
            let quote = self.quotes.add(sighting.context)?;
            self.mentions.push(Mention { page, address, method: sighting.method, quote });
        }
        Ok(())
    }

    pub fn finish(self, skipped_records: u64) -> Result<Mentions> {
        let Self {
            max_addresses,
            mut pages,
            addresses,
            mentions: mut kept,
            mut listed,
            mut quotes,
        } = self;
        quotes.finish()?;
        let hits = (kept.len() + listed.len()) as u64;
        kept.sort_unstable();
        kept.dedup_by_key(|mention| mention.pair());
        for own in kept.chunk_by(|a, b| a.page == b.page) {
            let page = &mut pages[own[0].page as usize];
            page.address_count = page.address_count.max(own.len() as u32);
        }

        let is_list = |page: &Page| page.address_count > max_addresses;
        let on_lists = kept.extract_if(.., |mention| is_list(&pages[mention.page as usize]));
        listed.extend(on_lists.map(|mention| mention.pair()));
        listed.sort_unstable();
        listed.dedup();
        kept.shrink_to_fit();

        let urls = pages.keys();
        kept.sort_unstable_by_key(|mention| (mention.address, &urls[mention.page as usize]));
        let counted = kept.chunk_by(|a, b| a.address == b.address);
        let counted: Vec<_> = counted.map(|own| addresses[own[0].address as usize]).collect();
        Ok(Mentions {
            repeated_hits: hits - (kept.len() + listed.len()) as u64,
            list_pages: pages.values().filter(|page| is_list(page)).count() as u64,
            list_addresses: (addresses.len() - counted.len()) as u64,
            addresses: counted,
            kept,
            quotes,
            pages,
            max_addresses,
            skipped_records,
            hits,
        })
    }
}
