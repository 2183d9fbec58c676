//! Ties the QR codes of stored images to the pages that show them.

use std::{
    collections::{HashMap, HashSet},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use aho_corasick::AhoCorasick;

use super::findings::Page;
use crate::{
    page::{Document, Mentions},
    url,
};

/// Every reference is resolved against the base, so a longer one is passed over.
const MAX_BASE: usize = 2048;

/// The images of a file that have addresses in their codes.
pub(super) struct Codes {
    /// Each with whether a page shows it.
    by_url: HashMap<String, (Mentions, AtomicBool)>,
    names: AhoCorasick,
}

impl Codes {
    pub fn new(images: &[Page]) -> Option<Self> {
        let mut by_url = HashMap::<_, (Mentions, AtomicBool)>::new();
        for image in images {
            let (mentions, _) = by_url.entry(url::key(&image.common.url)).or_default();
            image.mentions.iter().for_each(|mention| mentions.add(mention.clone()));
        }
        let names = images.iter().map(|image| url::telltale(&image.common.url));
        let names = AhoCorasick::new(names).ok().filter(|_| !images.is_empty())?;
        Some(Self { by_url, names })
    }

    /// Whether some bytes have the name of one of the images.
    pub fn may_be_in(&self, bytes: &[u8]) -> bool {
        self.names.is_match(bytes)
    }

    /// Adds the addresses of the images that a page's attributes refer to.
    pub fn add_to(&self, document: &mut Document, page_url: &str) {
        let base = document.base.as_ref().filter(|base| base.len() <= MAX_BASE);
        let base = base.and_then(|base| url::resolve(page_url, base));
        let base = base.as_deref().unwrap_or(page_url);
        let mut seen = HashSet::new();
        for value in &document.references {
            // `srcset` and `style` have URLs among other words.
            let words = value.split([' ', '\n', ',', '(', ')', '"', '\'']);
            let references = [&value[..]].into_iter().chain(words);
            let references = references.filter(|reference| self.may_be_in(reference.as_bytes()));
            for target in references.filter_map(|reference| url::resolve(base, reference)) {
                let key = url::key(&target);
                let image = self.by_url.get(&key).filter(|_| seen.insert(key));
                let Some((mentions, is_shown)) = image else { continue };
                is_shown.store(true, Relaxed);
                mentions.list.iter().for_each(|mention| document.mentions.add(mention.clone()));
            }
        }
    }

    /// Whether [`add_to`](Self::add_to) has met a page that shows an image.
    pub fn is_shown(&self, image: &Page) -> bool {
        self.by_url[&url::key(&image.common.url)].1.load(Relaxed)
    }
}
