//! The addresses of one page, each with the best way in which it was found.

use std::{
    collections::{HashMap, hash_map::Entry},
    ops::Range,
};

use blkdat::Address;
use serde::{Deserialize, Serialize};

use crate::{
    Method,
    find::{for_each_address, is_invisible},
};

/// The characters of context on each side.
const CONTEXT: usize = 80;
/// The most bytes, white space included, that are looked at for them.
const CONTEXT_BYTES: usize = 1024;
const URI_STARTS: [&str; 5] =
    ["bitcoin:", "bitcoin://", "bitcoin%3a", "bitcoin%253a", "bitcoin:\\/\\/"];
/// Coins whose addresses can have the same form as Bitcoin's.
const OTHER_COINS: [&str; 6] =
    ["bitcoincash:", "bitcoinsv:", "bitcoin-sv:", "litecoin:", "ecash:", "groestlcoin:"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Mention {
    pub address: String,
    pub method: Method,
    pub context: String,
    pub image_url: Option<String>,
}

/// In the order in which they were first added.
#[derive(Default)]
pub(crate) struct Mentions {
    pub list: Vec<Mention>,
    positions: HashMap<String, usize>,
}

impl Mentions {
    pub fn add(&mut self, mention: Mention) {
        match self.positions.entry(mention.address.clone()) {
            Entry::Vacant(entry) => {
                entry.insert(self.list.len());
                self.list.push(mention);
            }
            Entry::Occupied(entry) => {
                let known = &mut self.list[*entry.get()];
                let image_url = known.image_url.take().or(mention.image_url.clone());
                if mention.method < known.method {
                    *known = mention;
                }
                known.image_url = image_url;
            }
        }
    }

    /// Adds the addresses of a text, each with the text around it.
    pub fn search(&mut self, text: &str) {
        for_each_address(text, |address, range| {
            let before = &text.as_bytes()[..range.start];
            let label = text[..range.start].trim_end_matches(is_invisible).as_bytes();
            if !OTHER_COINS.iter().any(|scheme| ends_with(label, scheme)) {
                let is_uri = URI_STARTS.iter().any(|start| ends_with(before, start));
                let method = if is_uri { Method::Link } else { Method::Text };
                self.add(Mention::new(address, method, context(text, range)));
            }
        });
    }
}

impl Mention {
    pub fn new(address: Address, method: Method, context: String) -> Self {
        Self { address: address.to_string(), method, context, image_url: None }
    }
}

fn ends_with(bytes: &[u8], end: &str) -> bool {
    bytes[bytes.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes())
}

fn context(text: &str, range: Range<usize>) -> String {
    surround(&text[..range.start], &text[range.clone()], &text[range.end..])
}

/// One line of `middle`, with what a reader sees on each side of it.
pub(super) fn surround(before: &str, middle: &str, after: &str) -> String {
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
    let mut line = tidy(before.chars().rev(), CONTEXT).chars().rev().collect::<String>();
    line += &tidy(head(middle).chars(), 3 * CONTEXT);
    line += &tidy(head(after).chars(), CONTEXT);
    line.trim().replace("  ", " ")
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(CONTEXT_BYTES)]
}

/// Drops what cannot be seen, and makes one space of each run of white space and controls.
fn tidy(characters: impl Iterator<Item = char>, most: usize) -> String {
    // Persian needs its zero-width non-joiner.
    let seen = characters.filter(|&c| !is_invisible(c) || c == '\u{200c}');
    let spaced = seen.map(|c| if c.is_whitespace() || c.is_control() { ' ' } else { c });
    let mut previous = None;
    spaced.filter(|&c| previous.replace(c) != Some(' ') || c != ' ').take(most).collect()
}
