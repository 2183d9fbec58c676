//! The embedded files, and the atlas.

use std::{fs, sync::LazyLock};

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{api::Failure, app::App};

/// By URL.
static ASSETS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// One tag for all files: they change together, with the program.
static TAG: LazyLock<String> = LazyLock::new(|| {
    let hash = ASSETS.iter().fold(0, |hash, (_, bytes)| xxh3_64_with_seed(bytes, hash));
    format!("\"{hash:016x}\"")
});

/// The first parts of the paths that the front end has a page for.
const PAGES: [&str; 9] =
    ["", "history", "wallets", "block", "transaction", "address", "search", "live", "api-docs"];

/// The page is one file with its own, narrower policy. The sandbox keeps it from the API's origin.
const ATLAS_POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; \
    style-src 'unsafe-inline'; img-src data: blob:; font-src data:; form-action 'none'; \
    base-uri 'none'; frame-ancestors 'none'; \
    sandbox allow-scripts allow-downloads allow-popups allow-popups-to-escape-sandbox";

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js" | "mjs") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("woff2") => "font/woff2",
        _ => "text/plain; charset=utf-8",
    }
}

pub fn answer(app: &App, path: &str, headers: &HeaderMap) -> Result<Response, Failure> {
    if let Some(page) = app.atlas.as_ref().filter(|_| path.trim_end_matches('/') == "/atlas") {
        let failed = blkdat::Error::io(page.display());
        let page = fs::read(page).map_err(|error| Failure::internal(failed(error)))?;
        let policy = (header::CONTENT_SECURITY_POLICY, ATLAS_POLICY);
        return Ok(([(header::CONTENT_TYPE, content_type("html")), policy], page).into_response());
    }
    let asset = |url| ASSETS.iter().find(|(known, _)| *known == url);
    let is_page = path.split('/').nth(1).is_some_and(|first| PAGES.contains(&first));
    let is_found = is_page || asset(path).is_some();
    let index = || asset("/static/index.html");
    let &(url, bytes) = asset(path).or_else(index).ok_or_else(|| Failure::internal("no pages"))?;

    let kind = [(header::CONTENT_TYPE, content_type(url))];
    let tag = [(header::ETAG, TAG.as_str())];
    Ok(match headers.get(header::IF_NONE_MATCH) {
        _ if !is_found => (StatusCode::NOT_FOUND, kind, bytes).into_response(),
        Some(known) if known == TAG.as_str() => {
            (StatusCode::NOT_MODIFIED, kind, tag).into_response()
        }
        _ => (kind, tag, bytes).into_response(),
    })
}
