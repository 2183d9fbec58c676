//! Turns object_store's errors into short messages without credentials.
//!
//! Its own messages quote the request's URL and the response's body, and S3 answers a bad signature
//! with the key's id and the session token. So only the root cause, the server's name, the status
//! and the error code are kept, and the errors themselves are dropped.

use std::{error::Error, io, iter, sync::Arc};

use url::Url;

use crate::is_secret;

const STATUS_LEAD: &str = "Server returned non-2xx status code: ";
const BODY_LEAD: &str = "Server returned error response: ";

/// Parts of the URLs at which cloud machines get their own credentials.
const METADATA_PATHS: [&str; 4] =
    ["/latest/api/token", "/latest/meta-data/", "/computeMetadata/", "/metadata/identity/"];

/// Values that are struck from any message, as a last defence.
#[derive(Clone)]
pub(super) struct Secrets(Arc<[String]>);

impl Secrets {
    pub fn among(settings: &[(String, String)]) -> Self {
        let secrets = settings.iter().filter_map(|(name, value)| match is_secret(name) {
            true => Some(value.clone()),
            false => Url::parse(value).ok()?.password().map(String::from),
        });
        // Striking out a letter or two would garble messages and hide nothing.
        Self(secrets.filter(|secret| secret.len() >= 4).collect())
    }

    pub fn explain(&self, error: &object_store::Error) -> io::Error {
        if let object_store::Error::NotSupported { .. } = error {
            return io::Error::other(
                "the server ignores Range requests, which reading needs; \
                 download the files, or serve them with another server",
            );
        }
        let (kind, message) = describe(&error.to_string(), &root_cause(error));
        let message = self.0.iter().fold(message, |text, secret| text.replace(secret, "***"));
        io::Error::new(kind, message)
    }
}

/// The status of the response that was the error.
pub(super) fn status(error: &object_store::Error) -> Option<u16> {
    status_in(&root_cause(error))
}

fn status_in(cause: &str) -> Option<u16> {
    cause.strip_prefix(STATUS_LEAD)?.get(..3)?.parse().ok()
}

/// Whether the connection ended in the middle of a response.
pub(super) fn broke_off(error: &object_store::Error) -> bool {
    let mut io_errors = causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>());
    io_errors.any(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

fn root_cause(error: &object_store::Error) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn causes(error: &object_store::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    iter::successors(error.source(), |&error| error.source())
}

fn describe(whole: &str, cause: &str) -> (io::ErrorKind, String) {
    let request = whole.split_whitespace().find(|word| word.contains("://"));
    let request = request.and_then(|word| Url::parse(word).ok()).filter(|url| url.is_special());
    let server = request.as_ref().map(|url| url.origin().ascii_serialization());
    if request.is_some_and(|url| METADATA_PATHS.iter().any(|path| url.path().contains(path))) {
        let message = "no credentials are set, and this machine has none from its cloud; set them \
                       in the environment, or set skip_signature=true for public data";
        return (io::ErrorKind::Other, message.into());
    }

    let kind = match status_in(cause) {
        Some(401 | 403) => io::ErrorKind::PermissionDenied,
        Some(404) => io::ErrorKind::NotFound,
        Some(416) => return (io::ErrorKind::UnexpectedEof, super::shrunk().to_string()),
        _ => io::ErrorKind::Other,
    };
    let answer = match cause.strip_prefix(STATUS_LEAD) {
        Some(rest) => rest.split(':').next(),
        None => cause.starts_with(BODY_LEAD).then_some("with an error"),
    };
    let message = match (answer, server) {
        (Some(answer), server) => {
            let code = error_code(cause).map(|code| format!(" ({code})")).unwrap_or_default();
            format!("{} answered {answer}{code}", server.as_deref().unwrap_or("the server"))
        }
        (None, Some(server)) => format!("the request to {server} failed: {}", without_urls(cause)),
        (None, None) => without_urls(cause),
    };
    (kind, message)
}

/// The name that S3, Google and Azure give an error, such as `NoSuchBucket`.
fn error_code(body: &str) -> Option<&str> {
    let (code, _) = body.split_once("<Code>")?.1.split_once("</Code>")?;
    (code.len() <= 64 && code.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(code)
}

fn without_urls(text: &str) -> String {
    let words =
        text.split_whitespace().map(|word| if word.contains("://") { "<URL>" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_search_for_credentials_says_what_to_set() {
        let whole = "Error performing PUT http://metadata.invalid/latest/api/token in 1s - timeout";
        assert!(describe(whole, "timeout").1.starts_with("no credentials are set"));
    }

    #[test]
    fn urls_in_a_cause_are_left_out() {
        let cause = "bad proxy \"http://me:secret@proxy.invalid\"";
        assert_eq!(describe(cause, cause).1, "bad proxy <URL>");
    }
}
