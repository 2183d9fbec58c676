//! URLs that may hold secrets, and the client for them.

use std::{net::IpAddr, time::Duration};

use percent_encoding::percent_decode_str;
use ureq::{Agent, http::Uri};

use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Endpoint {
    /// Scheme, host and port. Only this is ever printed, since a path can hold a token.
    pub name: String,
    /// Without the login.
    pub url: String,
    /// `user:password`.
    pub login: Option<Vec<u8>>,
    pub port: Option<u16>,
    pub is_loopback: bool,
}

impl Endpoint {
    pub fn parse(setting: &str, text: &str) -> Result<Self> {
        let wrong =
            || Error::Usage(format!("{setting} must be a URL such as http://127.0.0.1:8332"));
        let uri: Uri = text.parse().map_err(|_| wrong())?;
        let (scheme, authority) = uri.scheme_str().zip(uri.authority()).ok_or_else(wrong)?;
        let (login, place) = match authority.as_str().rsplit_once('@') {
            Some((login, place)) => (Some(percent_decode_str(login).collect()), place),
            None => (None, authority.as_str()),
        };
        // A `/`, `?` or `#` in a password leaves its start where the port belongs.
        let has_odd_port = uri.port_u16().is_none() && place != authority.host();
        let has_late_login = text.matches('@').count() > authority.as_str().matches('@').count();
        if !["http", "https"].contains(&scheme) || has_odd_port || has_late_login {
            return Err(wrong());
        }
        if scheme == "https" && cfg!(not(feature = "https")) {
            return Err(Error::Usage(format!(
                "{setting} is an https:// URL, and this build has no TLS; build the command with \
                 `--features https`, or install the Python package"
            )));
        }
        let (name, host) =
            (format!("{scheme}://{place}"), authority.host().trim_matches(['[', ']']));
        Ok(Self {
            url: format!("{name}{}", uri.path_and_query().map_or("/", |rest| rest.as_str())),
            name,
            login,
            port: uri.port_u16(),
            is_loopback: host == "localhost"
                || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()),
        })
    }
}

/// A client that follows no redirect, and uses the environment's proxy only if told to.
pub(crate) fn agent(timeout: Duration, may_use_proxy: bool) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(may_use_proxy.then(ureq::Proxy::try_from_env).flatten())
        .user_agent(concat!("blkdat/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(timeout));
    #[cfg(feature = "https")]
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
    let config = config.tls_config(
        ureq::tls::TlsConfig::builder()
            .root_certs(ureq::tls::RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
            .build(),
    );
    config.build().new_agent()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_holds_no_secret() {
        let endpoint = Endpoint::parse("rpc", "http://me:s%40fe@[::1]:8332/token?key=1").unwrap();
        assert_eq!(endpoint.name, "http://[::1]:8332");
        assert_eq!(endpoint.url, "http://[::1]:8332/token?key=1");
        assert_eq!((endpoint.login.unwrap(), endpoint.is_loopback), (b"me:s@fe".to_vec(), true));
        for wrong in [
            "me:hunter2@localhost",
            "http://me:hunter2/x@localhost",
            "ftp://me:hunter2@a",
            "http://hunter2:12#34@localhost",
        ] {
            let error = Endpoint::parse("rpc", wrong).err().unwrap();
            assert!(error.is_usage() && !error.to_string().contains("hunter2"));
        }
    }
}
