//! Searches one record.

use std::borrow::Cow;

use chrono::DateTime;

use super::{
    Scanner,
    codes::Codes,
    findings::{Findings, Page},
};
use crate::{
    Error, Hit, Method, Mode, Result, Summary, country,
    find::may_have_address,
    language::{self, Locale},
    page::{self, Document},
    qr::{self, Allowance},
    url,
    warc::{Body, Record, Response},
};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Html,
    Text,
    /// An image, or a payload of unknown type, which may be one.
    Binary,
    Other,
}

impl Kind {
    fn of(content_type: &[u8]) -> Self {
        let essence = content_type.split(|&byte| byte == b';').next().unwrap_or_default();
        let essence = String::from_utf8_lossy(essence.trim_ascii()).to_ascii_lowercase();
        let is_any = |endings: &[&str]| endings.iter().any(|ending| essence.ends_with(ending));
        if essence.contains("html") || !essence.contains('/') {
            Self::Html
        } else if essence.starts_with("text/") || is_any(&["/xml", "+xml", "json", "script"]) {
            Self::Text
        } else if essence.starts_with("image/") || is_any(&["octet-stream"]) {
            Self::Binary
        } else {
            Self::Other
        }
    }
}

impl Scanner {
    /// Refuses a file that cannot have what the scan looks for, by its first content.
    pub(super) fn check_kind(&self, file: &str, record: &Record<'_>, read: &Summary) -> Result<()> {
        if read.records > 2 || read.pages > 0 {
            Ok(())
        } else if record.header.is("conversion") && self.scan.mode == Mode::Links {
            Err(Error::NoLinks { file: file.into() })
        } else if record.header.is("metadata") && record.block.starts_with(b"{\"Container\"") {
            Err(Error::NotWarc { file: file.into(), cause: "it is a WAT file, which has no pages" })
        } else {
            Ok(())
        }
    }

    /// With `codes`, the file's images have been read, and pages are tied to them.
    pub(super) fn search(
        &self,
        record: &Record<'_>,
        codes: Option<&Codes>,
        findings: &mut Findings,
    ) {
        let Some(response) = payload(record) else { return };
        let kind = Kind::of(response.content_type);
        let reads_images = self.reads_qr() && codes.is_none();
        if kind == Kind::Other || (kind == Kind::Binary && !reads_images) {
            return;
        }
        let summary = &mut findings.summary;
        let (body, is_partial) = match response.body(self.scan.max_record_size) {
            Body::Whole(body) => (body, !record.header.truncated.is_empty()),
            Body::Partial(body) => (body, true),
            Body::Oversized => return summary.oversized_records += 1,
            Body::Undecodable => return summary.damaged_records += 1,
        };
        summary.truncated_payloads += u64::from(is_partial);
        if qr::is_image(&body) {
            let image = reads_images.then(|| self.search_image(record, &body, summary));
            findings.codes.extend(image.flatten());
        } else if kind != Kind::Binary {
            let page = self.search_page(record, &response, &body, kind, codes, summary);
            findings.pages.extend(page);
        }
    }

    fn reads_qr(&self) -> bool {
        self.scan.qr && self.scan.mode == Mode::Text
    }

    fn allowance(&self) -> Allowance {
        Allowance { bytes: self.scan.max_image_size, pixels: self.scan.max_image_pixels }
    }

    fn search_image(
        &self,
        record: &Record<'_>,
        body: &[u8],
        summary: &mut Summary,
    ) -> Option<Page> {
        let mut mentions = self.allowance().read(body, summary);
        let common = (!mentions.is_empty()).then(|| self.describe(record))?;
        mentions.iter_mut().for_each(|mention| mention.image_url = Some(common.url.clone()));
        Some(Page { common, mentions })
    }

    fn search_page(
        &self,
        record: &Record<'_>,
        response: &Response<'_>,
        body: &[u8],
        kind: Kind,
        codes: Option<&Codes>,
        summary: &mut Summary,
    ) -> Option<Page> {
        summary.pages += 1;
        summary.page_bytes += body.len() as u64;
        let decode = || page::decode(body, response.content_type);
        let decoded = page::is_utf16(body, response.content_type).then(decode);
        let raw = decoded.as_ref().map_or(body, |text| text.as_bytes());

        let (mut embedded, mut allowance) = (Vec::new(), self.allowance());
        if self.reads_qr() {
            embedded.extend(qr::embedded_images(raw).flat_map(|i| allowance.read(&i, summary)));
        }
        let codes = codes.filter(|codes| kind == Kind::Html && codes.may_be_in(raw));
        if embedded.is_empty() && codes.is_none() && !may_have_address(raw) {
            return None;
        }

        summary.parsed_pages += 1;
        let text: Cow<'_, str> = decoded.unwrap_or_else(decode);
        let mut document = match kind {
            Kind::Html => page::parse(&text, |value| codes.is_some_and(|c| c.may_be_in(value))),
            _ => Document::plain(text),
        };
        embedded.into_iter().for_each(|mention| document.mentions.add(mention));
        if let Some(codes) = codes {
            codes.add_to(&mut document, &String::from_utf8_lossy(record.header.url));
        }
        let mut mentions = document.mentions.list;
        mentions.retain(|mention| self.scan.mode == Mode::Text || mention.method == Method::Link);
        if mentions.is_empty() {
            return None;
        }

        document.locales.push(String::from_utf8_lossy(response.language).into());
        let locales: Vec<_> =
            document.locales.iter().filter_map(|tag| Locale::parse(tag)).collect();
        let language = language::language_of(&document.text, locales.first());
        // A locale of another language than the page's is a template's default.
        let mut locales = locales.iter().filter(|l| language.is_some_and(|code| l.is_of(code)));
        let region = locales.find_map(|locale| country::known(locale.region.as_ref()?));
        let national = language.filter(|&c| c != "zh" || !language::is_traditional(&document.text));
        let common = Hit {
            language: language.map(Into::into),
            locale_country: region.map(Into::into),
            language_country: national.and_then(language::country_of).map(Into::into),
            ..self.describe(record)
        };
        Some(Page { common, mentions })
    }

    /// What a record's header says of its rows.
    fn describe(&self, Record { header, offset, .. }: &Record<'_>) -> Hit {
        let text = String::from_utf8_lossy;
        let url = text(header.url).into_owned();
        let time = DateTime::parse_from_rfc3339(&text(header.date)).ok();
        let ip_country = self.database.as_ref().and_then(|d| d.country_of(&text(header.ip)));
        Hit {
            crawl_time: time.map(|time| time.timestamp_micros()),
            domain_country: url::host(&url).and_then(country::of_domain).map(Into::into),
            ip_country: ip_country.map(Into::into),
            offset: *offset as i64,
            record_id: (!header.id.is_empty()).then(|| text(header.id).into()),
            url,
            ..Hit::default()
        }
    }
}

fn payload<'a>(Record { header, block, .. }: &Record<'a>) -> Option<Response<'a>> {
    // Crawlers keep their own logs and DNS answers under such schemes.
    let is_own = [&b"metadata:"[..], b"dns:", b"urn:"].iter().any(|s| header.url.starts_with(s));
    let is_http = header.content_type.starts_with(b"application/http");
    if is_own || !["response", "resource", "conversion"].iter().any(|kind| header.is(kind)) {
        None
    } else if is_http || (header.is("response") && block.starts_with(b"HTTP/")) {
        Some(Response::parse(block))
    } else {
        Some(Response::bare(header.content_type, header.language, block))
    }
}
