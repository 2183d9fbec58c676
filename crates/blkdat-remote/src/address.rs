//! URLs, taken apart into what may be shown and what may not.
//!
//! No error here quotes the URL: one that does not parse may have a credential anywhere.

use std::{fmt, io};

use url::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Service {
    S3,
    Gcs,
    Azure,
    Web,
    Hdfs,
}

const SCHEMES: [(&str, Service); 7] = [
    ("s3", Service::S3),
    ("s3a", Service::S3),
    ("gs", Service::Gcs),
    ("az", Service::Azure),
    ("https", Service::Web),
    ("http", Service::Web),
    ("hdfs", Service::Hdfs),
];

/// A place in a remote store. It holds no credential.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Address {
    pub service: Service,
    /// The scheme with the bucket or host, such as `s3://bucket`.
    pub root: String,
    /// Without a slash at either end.
    pub path: String,
}

/// What the URL of a web server carries to be let in.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    /// `user:password`, percent-encoded.
    pub login: Option<String>,
    pub query: Option<String>,
}

impl Address {
    /// `None` for a local path.
    pub fn parse(text: &str) -> io::Result<Option<(Self, Access)>> {
        let Some(scheme) = blkdat::url_scheme(text) else { return Ok(None) };
        let (scheme, rest) = (scheme.to_ascii_lowercase(), &text[scheme.len() + ":/".len()..]);
        let Some(&(_, service)) = SCHEMES.iter().find(|(known, _)| *known == scheme) else {
            if scheme == "file" {
                return Ok(None);
            }
            let known = SCHEMES.map(|(scheme, _)| format!("{scheme}://")).join(", ");
            return Err(invalid(format!("no store has this scheme; the schemes are {known}")));
        };
        if service == Service::Web {
            return Self::parse_web(text).map(Some);
        }

        // Hadoop writes `hdfs:/path` as well as `hdfs:///path`.
        let (host, path) = match rest.strip_prefix('/') {
            Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
            None => ("", rest),
        };
        // A lone `?` is a wildcard.
        let has_query = rest.split_once('?').is_some_and(|(_, query)| query.contains('='));
        if has_query || !is_plain_host(service, host) {
            return Err(invalid(
                "the URL must have a plain bucket or host, and no login or query; \
                 credentials go in the environment or in the store's settings",
            ));
        }
        if host.is_empty() && service != Service::Hdfs {
            return Err(invalid("the URL names no bucket"));
        }
        Ok(Some((Self::new(service, format!("{scheme}://{host}"), path)?, Access::default())))
    }

    fn parse_web(text: &str) -> io::Result<(Self, Access)> {
        let url = Url::parse(text).map_err(|error| invalid(format!("not a URL: {error}")))?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        let login =
            has_login.then(|| format!("{}:{}", url.username(), url.password().unwrap_or_default()));
        let query = url.query().filter(|query| !query.is_empty()).map(String::from);
        let address = Self::new(Service::Web, url.origin().ascii_serialization(), url.path())?;
        Ok((address, Access { login, query }))
    }

    fn new(service: Service, root: String, path: &str) -> io::Result<Self> {
        let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") {
            return Err(invalid("the URL has .. in its path"));
        }
        Ok(Self { service, root, path: parts.join("/") })
    }

    pub fn child(&self, name: &str) -> Self {
        let path = if self.path.is_empty() { name.into() } else { format!("{}/{name}", self.path) };
        Self { path, ..self.clone() }
    }

    pub fn name(&self) -> &str {
        last_part(&self.path)
    }

    pub fn parent(&self) -> Self {
        let path = self.path.rsplit_once('/').map_or("", |(parent, _)| parent).into();
        Self { path, ..self.clone() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.root, self.path)
    }
}

pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_plain_host(service: Service, host: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-$".contains(&byte))
    };
    match (service, host.split_once('@'), host.rsplit_once(':')) {
        (Service::Azure, Some((container, account)), _) => is_name(container) && is_name(account),
        (Service::Hdfs, None, Some((name, port))) => is_name(name) && port.parse::<u16>().is_ok(),
        _ => is_name(host),
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_get_one_form_without_credentials() {
        for (text, expected) in [
            ("S3://bucket//a/./b/", "s3://bucket/a/b"),
            ("s3a://bucket", "s3a://bucket/"),
            ("gs://bucket/a b/blk0000?.dat", "gs://bucket/a b/blk0000?.dat"),
            ("az://box@me.blob.core.windows.net/a", "az://box@me.blob.core.windows.net/a"),
            ("hdfs:/a", "hdfs:///a"),
            ("hdfs://name:8020/a", "hdfs://name:8020/a"),
            ("https://me:secret@Example.org:443/a b?sig=secret#x", "https://example.org/a%20b"),
        ] {
            for text in [text, expected] {
                assert_eq!(Address::parse(text).unwrap().unwrap().0.to_string(), expected);
            }
        }
    }

    #[test]
    fn paths_are_not_urls() {
        for text in ["blocks", "/a/b", "C:/blocks", "file:///a", "file:/a", "s3:name"] {
            assert!(Address::parse(text).unwrap().is_none(), "{text}");
        }
    }

    #[test]
    fn bad_urls_are_refused_without_being_quoted() {
        for text in [
            "s3a://key:secret@bucket/a",
            "s3a://key:secret/more@bucket/a",
            "az://box/a?sv=1&sig=secret",
            "hdfs://me:secret@name/a",
            "https://me:secret/more@example.org/a",
            "ftp://me:secret@example.org/a",
            "s3:///secret",
            "s3://bucket/../secret",
        ] {
            let message = Address::parse(text).err().expect(text).to_string();
            assert!(!message.contains("secret"), "{message}");
        }
    }
}
