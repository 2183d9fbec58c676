//! Which addresses are on which pages, each pair once, whatever the order of the hits.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use blkdat::Address;

use crate::{CountrySource, Method};

/// A country's or a language's code, padded with zeros.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Code([u8; 3]);

impl Code {
    pub fn country(text: &str) -> Option<Self> {
        Self::new(text, 2).map(|code| Self(code.0.map(|letter| letter.to_ascii_uppercase())))
    }

    pub fn language(text: &str) -> Option<Self> {
        Self::new(text, 3).map(|code| Self(code.0.map(|letter| letter.to_ascii_lowercase())))
    }

    fn new(text: &str, longest: usize) -> Option<Self> {
        let is_code = (2..=longest).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_alphabetic());
        let letter = |at| text.as_bytes().get(at).copied().unwrap_or(0);
        is_code.then(|| Self([0, 1, 2].map(letter)))
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("a code is ASCII").trim_end_matches('\0')
    }
}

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
    pub url: Box<str>,
    pub placement: Option<Placement>,
    pub language: Option<Code>,
    /// The addresses over all its captures, and the most that any row says it has.
    seen: u32,
    stated: u32,
}

impl Page {
    fn has_more_than(&self, most: u32) -> bool {
        self.seen.max(self.stated) > most
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Evidence {
    pub method: Option<Method>,
    pub context: Box<str>,
}

pub(super) struct Mention {
    pub address: Address,
    page: usize,
    pub evidence: Evidence,
}

/// The mentions that count, and how many did not.
#[derive(Default)]
pub(super) struct Mentions {
    /// Those of one address are together, in the order of their URLs.
    pub kept: Vec<Mention>,
    pages: Vec<Page>,
    max_addresses: u32,
    pub hits: u64,
    pub repeated_hits: u64,
    pub list_pages: u64,
    pub list_addresses: u64,
}

impl Mentions {
    pub fn page_of(&self, mention: &Mention) -> &Page {
        &self.pages[mention.page]
    }

    /// The pages that count.
    pub fn pages(&self) -> impl Iterator<Item = &Page> {
        self.pages.iter().filter(|page| !page.has_more_than(self.max_addresses))
    }
}

/// Takes rows, and makes [`Mentions`] of them.
#[derive(Default)]
pub(super) struct Collector {
    max_addresses: u32,
    hits: u64,
    page_numbers: HashMap<Box<str>, usize>,
    pages: Vec<Page>,
    address_numbers: HashMap<Address, usize>,
    /// By the numbers of the address and the page.
    pairs: HashMap<(usize, usize), Evidence>,
}

impl Collector {
    pub fn new(max_addresses: u32) -> Self {
        Self { max_addresses, ..Self::default() }
    }

    pub fn add(&mut self, sighting: &Sighting<'_>) {
        self.hits += 1;
        let page_number = self.page_numbers.get(sighting.url).copied().unwrap_or_else(|| {
            self.page_numbers.insert(sighting.url.into(), self.pages.len());
            self.pages.push(Page::default());
            self.pages.len() - 1
        });
        let next = self.address_numbers.len();
        let address_number = *self.address_numbers.entry(sighting.address).or_insert(next);

        let page = &mut self.pages[page_number];
        page.placement = page.placement.into_iter().chain(sighting.placement).min();
        page.language = page.language.into_iter().chain(sighting.language).min();
        page.stated = page.stated.max(sighting.page_addresses);
        // Most hits of a crawl are on lists, whose text is never shown.
        let context = if page.has_more_than(self.max_addresses) { "" } else { sighting.context };
        let evidence = Evidence { method: sighting.method, context: context.into() };
        match self.pairs.entry((address_number, page_number)) {
            Entry::Occupied(mut known) if evidence < *known.get() => *known.get_mut() = evidence,
            Entry::Occupied(_) => {}
            Entry::Vacant(new) => {
                new.insert(evidence);
                page.seen += 1;
            }
        }
    }

    pub fn finish(self) -> Mentions {
        let Self { max_addresses, hits, page_numbers, mut pages, address_numbers, pairs } = self;
        for (url, number) in page_numbers {
            pages[number].url = url;
        }
        let mut addresses = Vec::from_iter(address_numbers);
        addresses.sort_unstable_by_key(|&(_, number)| number);

        let repeated_hits = hits - pairs.len() as u64;
        let is_list = |page: &Page| page.has_more_than(max_addresses);
        let mut kept: Vec<_> =
            pairs.into_iter().filter(|((_, page), _)| !is_list(&pages[*page])).collect();
        kept.sort_unstable_by_key(|&((address, page), _)| (address, &pages[page].url));
        let counted: HashSet<_> = kept.iter().map(|((address, _), _)| *address).collect();
        let mention = |((address, page), evidence): ((usize, usize), _)| Mention {
            address: addresses[address].0,
            page,
            evidence,
        };
        Mentions {
            kept: kept.into_iter().map(mention).collect(),
            list_pages: pages.iter().filter(|page| is_list(page)).count() as u64,
            list_addresses: (addresses.len() - counted.len()) as u64,
            pages,
            max_addresses,
            hits,
            repeated_hits,
        }
    }
}
