//! The little that a scan needs of URLs, which crawls have in every state of repair.

use oxiri::{Iri, IriRef};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What pages leave unescaped, though a URL may not have it.
const UNSAFE: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'|').add(b'{').add(b'}').add(b'^');

pub(crate) fn host(url: &str) -> Option<&str> {
    let authority = url.split_once("://")?.1.split(['/', '\\', '?', '#']).next()?;
    authority.rsplit('@').next()?.split(':').next()
}

pub(crate) fn resolve(base: &str, reference: &str) -> Option<String> {
    let escape = |url: &str| {
        let url = utf8_percent_encode(url.trim(), UNSAFE).to_string();
        url.replace('[', "%5B").replace(']', "%5D")
    };
    let (base, reference) =
        (Iri::parse(escape(base)).ok()?, IriRef::parse(escape(reference)).ok()?);
    Some(base.resolve(&reference).ok()?.into_inner())
}

/// The same for the spellings of one URL, over HTTP and HTTPS.
pub(crate) fn key(url: &str) -> String {
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let url = url.split('#').next().unwrap_or(url);
    let (host, path) = url.split_at(url.find('/').unwrap_or(url.len()));
    host.to_ascii_lowercase() + &percent_decode_str(path).decode_utf8_lossy()
}

/// A part of a URL that any reference to it has too, however it is escaped: the longest plain
/// stretch of its last segment.
pub(crate) fn telltale(url: &str) -> String {
    let key = key(url);
    let path = key.split('?').next().unwrap_or_default();
    let name = path.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
    let stretches = name.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    stretches.max_by_key(|stretch| stretch.len()).unwrap_or_default().into()
}
