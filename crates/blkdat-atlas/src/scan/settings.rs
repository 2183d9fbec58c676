//! The options of a scan, from which every front end takes its names and help.

use std::{fmt::Display, path::PathBuf, str::FromStr};

use blkdat::{Error, Options, Result, expand_home, nearest_name};
use serde::Serialize;

use crate::CountrySource;

/// Where a scan looks for addresses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum Mode {
    /// In `bitcoin:` URIs only.
    Links,
    /// Anywhere in a page, and in QR codes.
    #[default]
    Text,
}

/// How to scan a crawl.
///
/// ```
/// use blkdat_atlas::{Mode, Scan};
///
/// let mut scan = Scan { mode: Mode::Links, ..Scan::default() };
/// scan.set("max_record_size", "8M")?;
/// assert_eq!(scan.max_record_size, 8 << 20);
/// # Ok::<(), blkdat::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Scan {
    /// Where to look for addresses.
    pub mode: Mode,
    /// Whether the text mode decodes QR codes.
    pub qr: bool,
    /// The signals that may give the `country` column, the most trusted first.
    pub country_sources: Vec<CountrySource>,
    /// A database of countries by IP address, in MaxMind's format.
    pub geoip: Option<PathBuf>,
    /// The directory or URL that the paths in a list are relative to.
    pub base: Option<String>,
    /// A record above this size, as stored or once decoded, is counted and skipped.
    pub max_record_size: u64,
    /// The most bytes of images that are decoded for one record.
    pub max_image_size: u64,
    /// The most pixels of images that are decoded for one record.
    pub max_image_pixels: u64,
    /// The store, the progress handle, and the options that [`SPECS`](Self::SPECS) lists last.
    pub options: Options,
}

impl Default for Scan {
    fn default() -> Self {
        Self {
            mode: Mode::Text,
            qr: true,
            country_sources: CountrySource::ALL.into(),
            geoip: None,
            base: None,
            max_record_size: 32 << 20,
            max_image_size: 8 << 20,
            max_image_pixels: 16 << 20,
            options: Options::new(),
        }
    }
}

impl Scan {
    /// Every option that [`set`](Self::set) takes: its name, what its value is (`None` for a
    /// switch), and what it does.
    #[rustfmt::skip]
    pub const SPECS: &[(&str, Option<&str>, &str)] = &[
        ("mode", Some("links|text"), "Only bitcoin: URIs, or addresses anywhere (default: text)"),
        ("qr", None, "Decode QR codes in the text mode (default: true)"),
        ("country_sources", Some("SIGNAL,..."),
            "The signals to trust, in order (default: domain,locale,language,ip)"),
        ("geoip", Some("FILE"), "A database of countries by IP address, in MaxMind's format"),
        ("base", Some("DIR|URL"), "What the paths in a list such as warc.paths.gz are relative to"),
        ("max_record_size", Some("SIZE"),
            "Skip and count a larger record, as stored or once decoded (default: 32M)"),
        ("max_image_size", Some("SIZE"), "The most image bytes to decode in a record (default: 8M)"),
        ("max_image_pixels", Some("N"), "The most pixels to decode in a record (default: 16M)"),
        ("lenient", None, "Go on past files that are truncated, missing or not WARC, and list them"),
        ("threads", Some("N"), "The number of threads (default: all cores)"),
        ("split_size", Some("SIZE"), "The most bytes of a file for one thread (default: 128M)"),
        ("buffer_size", Some("SIZE"), "The size of reads (default: tuned to the store)"),
        ("temp_dir", Some("DIR"),
            "Where a scan to a URL keeps its finished files (default: the cache directory)"),
    ];

    /// Sets an option from text. Names match in any letter case, with or without `_` and `-`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let normalise = |name: &str| name.to_ascii_lowercase().replace(['_', '-'], "");
        let names = || Self::SPECS.iter().map(|spec| spec.0);
        let Some(name) = names().find(|known| normalise(known) == normalise(name)) else {
            let nearest = nearest_name(name, names());
            return Err(Error::UnknownOption { name: name.into(), nearest });
        };
        let value = value.trim();
        let invalid = |reason: &dyn Display| Error::invalid(name, value, reason);
        let size = || {
            let size = parse_size::Config::new().with_binary().parse_size(value).ok();
            let size = size.filter(|size| (1..=1 << 30).contains(size));
            size.ok_or_else(|| invalid(&"it is a number from 1 to 1G, such as 4096, 64K or 8M"))
        };
        match name {
            "mode" => self.mode = value.parse()?,
            "qr" => self.qr = value.to_ascii_lowercase().parse().map_err(|e| invalid(&e))?,
            "country_sources" => {
                self.country_sources = value.split(',').map(str::parse).collect::<Result<_>>()?;
            }
            "geoip" => self.geoip = Some(expand_home(value).into()),
            "base" => self.base = Some(value.into()),
            "max_record_size" => self.max_record_size = size()?,
            "max_image_size" => self.max_image_size = size()?,
            "max_image_pixels" => self.max_image_pixels = size()?,
            _ => self.options.set(name, value)?,
        }
        Ok(())
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "links" => Ok(Self::Links),
            "text" => Ok(Self::Text),
            _ => {
                let reason = "the modes are links and text";
                Err(Error::invalid("mode", name, reason))
            }
        }
    }
}
