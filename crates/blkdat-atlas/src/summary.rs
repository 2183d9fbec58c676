//! What a scan read, found and left out.

use serde::{Deserialize, Serialize};

macro_rules! summary {
    ($(#[doc = $help:literal] $name:ident,)*) => {
        /// What a scan read, found and left out.
        #[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub struct Summary {
            $(#[doc = $help] pub $name: u64,)*
            /// With the `lenient` option, the errors of files that were not read to their end.
            pub failures: Vec<String>,
        }

        impl Summary {
            pub(crate) fn add(&mut self, other: &Self) {
                $(self.$name += other.$name;)*
                self.failures.extend_from_slice(&other.failures);
            }
        }
    };
}

summary! {
    /// WARC and WET files.
    files,
    /// Those of them whose results an earlier run had saved.
    resumed_files,
    /// Sound records of every type, within the size limit.
    records,
    /// Payloads that were searched as text.
    pages,
    /// Their bytes, without HTTP's codings.
    page_bytes,
    /// Pages that can have a hit, and so were decoded and parsed.
    parsed_pages,
    /// Images, stored or embedded, that were looked at for QR codes.
    images,
    /// Those of them with an address in a code.
    qr_images,
    /// Rows.
    hits,
    /// Records and gzip members that could not be read, and payloads that could not be decoded.
    damaged_records,
    /// The stored bytes between each damaged record or member and the next record.
    skipped_bytes,
    /// Payloads that break off. What they have is searched.
    truncated_payloads,
    /// Records above `max_record_size`, as stored or once decoded.
    oversized_records,
    /// Images above `max_image_size` or `max_image_pixels`, or with too many codes.
    oversized_images,
    /// Images that could not be decoded.
    unreadable_images,
}

impl Summary {
    /// The records and images that could not be read whole.
    pub(crate) fn skipped_records(&self) -> u64 {
        let records = self.damaged_records + self.truncated_payloads + self.oversized_records;
        records + self.oversized_images + self.unreadable_images
    }
}
