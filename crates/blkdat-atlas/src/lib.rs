//! Finds Bitcoin addresses in web crawls, and maps their coins by country and language.
//!
//! ```
//! let page = "<a href='bitcoin:1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa'>Donate</a>";
//! let warc = format!(
//!     "WARC/1.1\r\nWARC-Type: resource\r\nWARC-Target-URI: https://example.de/\r\n\
//!      Content-Type: text/html\r\nContent-Length: {}\r\n\r\n{page}\r\n\r\n",
//!     page.len(),
//! );
//! let (hits, _) = blkdat_atlas::Scan::default().file("a.warc", &bytes::Bytes::from(warc))?;
//! assert_eq!(hits[0].country.as_deref(), Some("DE"));
//! # Ok::<(), blkdat_atlas::Error>(())
//! ```
//!
//! # Where things are
//!
//! | To | Use |
//! |---|---|
//! | scan a crawl into a file, resumably | [`Scan::write`] |
//! | scan it into Arrow batches | [`Scan::read`] |
//! | scan one file, or bytes, on this thread | [`Scan::file`] |
//! | know the columns | [`Hit`], [`hits`] |

mod country;
mod country_source;
mod error;
mod find;
pub mod hits;
mod language;
mod page;
mod qr;
mod report;
mod scan;
mod summary;
mod url;
mod warc;

pub use country_source::CountrySource;
pub use error::{Error, Result};
pub use hits::{Hit, Method};
pub use report::{Amounts, Report, ReportSummary, Spending};
pub use scan::{HitReader, Mode, Scan};
pub use summary::Summary;
