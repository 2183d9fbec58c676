//! What was found in a file or a part of it, kept by page until it becomes rows.

use serde::{Deserialize, Serialize};

use crate::{CountrySource, Hit, Summary, page::Mention};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Page {
    /// What the page's rows have in common.
    pub common: Hit,
    pub mentions: Vec<Mention>,
}

impl Page {
    pub fn hits(
        self,
        file: String,
        trusted: &[CountrySource],
    ) -> impl Iterator<Item = Hit> + use<> {
        let mut common = Hit { file, page_addresses: self.mentions.len() as i32, ..self.common };
        let answer = |source| match source {
            CountrySource::Domain => common.domain_country.clone(),
            CountrySource::Locale => common.locale_country.clone(),
            CountrySource::Language => common.language_country.clone(),
            CountrySource::Ip => common.ip_country.clone(),
        };
        (common.country, common.country_source) = CountrySource::choose(trusted, answer).unzip();
        self.mentions.into_iter().map(move |Mention { address, method, context, image_url }| Hit {
            address,
            method,
            context,
            image_url,
            ..common.clone()
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub pages: Vec<Page>,
    /// Stored images with addresses in their codes, each as a page of its own.
    pub codes: Vec<Page>,
    pub summary: Summary,
}

impl Findings {
    pub fn append(&mut self, later: Self) {
        self.pages.extend(later.pages);
        self.codes.extend(later.codes);
        self.summary.add(&later.summary);
    }

    /// The rows, in the order of the pages, and then those of codes that have no page.
    pub fn hits(self, file: String, trusted: Vec<CountrySource>) -> impl Iterator<Item = Hit> {
        let pages = self.pages.into_iter().chain(self.codes);
        pages.flat_map(move |page| page.hits(file.clone(), &trusted))
    }
}
