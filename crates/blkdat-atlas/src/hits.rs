//! The hits table, which a scan writes and a report reads: one row for each address on each page.
//!
//! `url` tells pages apart. A page that was crawled twice has rows for each capture, and `file`,
//! `offset` and `record_id` tell those apart.

use std::{collections::HashMap, sync::Arc};

use arrow_array::{
    ArrayRef, Int32Array, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray,
};
use arrow_schema::{Field, Schema, SchemaRef};
use serde::{Deserialize, Serialize};

use crate::CountrySource;

/// The key of the schema's metadata, which Parquet keeps, whose value is [`VERSION`].
pub const VERSION_KEY: &str = "blkdat.atlas.hits.version";
/// The version of the table's format.
pub const VERSION: &str = "1";

/// How an address was found. Where several ways find it on one page, the first of these counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Method {
    /// In a `bitcoin:` URI.
    Link,
    /// Anywhere else in the page.
    #[default]
    Text,
    /// In a QR code.
    Qr,
}

impl Method {
    /// The name in the `method` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Link => "link",
            Self::Text => "text",
            Self::Qr => "qr",
        }
    }
}

/// A row of the table. Countries are ISO 3166-1 alpha-2 codes, in upper case.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    /// The address, as a node writes it.
    pub address: String,
    /// The page; for a QR code whose page is unknown, the image.
    pub url: String,
    /// When the page was fetched, in microseconds since 1970.
    pub crawl_time: Option<i64>,
    /// How the address was found.
    pub method: Method,
    /// The text around the address, or what the QR code holds.
    pub context: String,
    /// The page's language: ISO 639-1 where there is such a code, else ISO 639-3.
    pub language: Option<String>,
    /// The answer of the first signal that the scan trusted and that has one.
    pub country: Option<String>,
    /// The signal that gave `country`.
    pub country_source: Option<CountrySource>,
    /// The answer of [`CountrySource::Domain`], trusted or not.
    pub domain_country: Option<String>,
    /// The answer of [`CountrySource::Locale`], trusted or not.
    pub locale_country: Option<String>,
    /// The answer of [`CountrySource::Language`], trusted or not.
    pub language_country: Option<String>,
    /// The answer of [`CountrySource::Ip`], trusted or not.
    pub ip_country: Option<String>,
    /// How many different addresses this capture of the page has, this one included.
    pub page_addresses: i32,
    /// The image with a QR code of the address, unless it is a `data:` image.
    pub image_url: Option<String>,
    /// The path or URL of the WARC or WET file.
    pub file: String,
    /// Where in the stored file the record starts, or the gzip member that it starts in.
    pub offset: i64,
    /// The record's `WARC-Record-ID`.
    pub record_id: Option<String>,
}

/// The table's columns, which are the fields of [`Hit`], and its version.
pub fn schema() -> SchemaRef {
    batch(&[]).schema()
}

/// Some rows as a batch of the table.
pub fn batch(hits: &[Hit]) -> RecordBatch {
    let text = |get: fn(&Hit) -> Option<&str>| -> ArrayRef {
        Arc::new(hits.iter().map(get).collect::<StringArray>())
    };
    let times: TimestampMicrosecondArray = hits.iter().map(|hit| hit.crawl_time).collect();
    let counts: Int32Array = hits.iter().map(|hit| hit.page_addresses).collect();
    let offsets: Int64Array = hits.iter().map(|hit| hit.offset).collect();
    let columns: [(&str, ArrayRef, bool); _] = [
        ("address", text(|hit| Some(&hit.address)), false),
        ("url", text(|hit| Some(&hit.url)), false),
        ("crawl_time", Arc::new(times.with_timezone("UTC")), true),
        ("method", text(|hit| Some(hit.method.name())), false),
        ("context", text(|hit| Some(&hit.context)), false),
        ("language", text(|hit| hit.language.as_deref()), true),
        ("country", text(|hit| hit.country.as_deref()), true),
        ("country_source", text(|hit| hit.country_source.map(CountrySource::name)), true),
        (CountrySource::Domain.column(), text(|hit| hit.domain_country.as_deref()), true),
        (CountrySource::Locale.column(), text(|hit| hit.locale_country.as_deref()), true),
        (CountrySource::Language.column(), text(|hit| hit.language_country.as_deref()), true),
        (CountrySource::Ip.column(), text(|hit| hit.ip_country.as_deref()), true),
        ("page_addresses", Arc::new(counts), false),
        ("image_url", text(|hit| hit.image_url.as_deref()), true),
        ("file", text(|hit| Some(&hit.file)), false),
        ("offset", Arc::new(offsets), false),
        ("record_id", text(|hit| hit.record_id.as_deref()), true),
    ];
    let (fields, columns): (Vec<_>, Vec<_>) = columns
        .into_iter()
        .map(|(name, column, nullable)| {
            (Field::new(name, column.data_type().clone(), nullable), column)
        })
        .unzip();
    let metadata = HashMap::from([(VERSION_KEY.to_owned(), VERSION.to_owned())]);
    let schema = Schema::new(fields).with_metadata(metadata);
    RecordBatch::try_new(Arc::new(schema), columns).expect("the fields come from the columns")
}
