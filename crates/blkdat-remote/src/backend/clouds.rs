//! Builds object_store's clients from the settings and the environment.

use std::{io, str::FromStr, sync::Arc, time::Duration};

use object_store::{BackoffConfig, ClientConfigKey, ClientOptions, RetryConfig};

use super::{Purpose, failure::Secrets, objects::Objects};
use crate::{
    is_secret,
    settings::{Settings, from_environment},
};

/// The least time that a server gets to receive one part of an upload.
const PART_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) fn client_options(purpose: Purpose, settings: &Settings) -> ClientOptions {
    // It fails if the program has chosen a provider already, which then serves as well.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange; aws-lc is a long C build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let silence = match purpose {
        Purpose::Read => settings.read_timeout,
        Purpose::Write => settings.read_timeout.max(PART_TIMEOUT),
    };
    // A slow transfer that moves is no failure.
    ClientOptions::new()
        .with_timeout_disabled()
        .with_connect_timeout(settings.connect_timeout)
        .with_read_timeout(silence)
        .with_config(ClientConfigKey::UserAgent, concat!("blkdat/", env!("CARGO_PKG_VERSION")))
}

pub(super) fn retries(settings: &Settings) -> RetryConfig {
    RetryConfig {
        // The default retries take about a quarter of a minute, which outlasts a server's restart.
        backoff: BackoffConfig {
            init_backoff: Duration::from_millis(200),
            max_backoff: Duration::from_secs(5),
            base: 4.0,
        },
        max_retries: settings.max_retries,
        retry_timeout: settings.retry_timeout,
    }
}

/// The settings that one client knows. The timeouts are in [`client_options`] already.
pub(super) fn known<K: FromStr>(pairs: &[(String, String)]) -> Vec<(K, &str)> {
    let pairs =
        pairs.iter().filter(|(name, _)| name != "read_timeout" && name != "connect_timeout");
    pairs.filter_map(|(name, value)| Some((name.parse().ok()?, value.as_str()))).collect()
}

/// The environment's settings for one cloud, followed by the given ones.
///
/// A given credential or endpoint displaces all of the environment's, which the client might
/// otherwise prefer to it or mix with it.
fn merged<K: FromStr>(prefix: &str, settings: &Settings) -> Vec<(String, String)> {
    let given = settings.given.iter().filter(|(name, _)| name.parse::<K>().is_ok());
    let mut pairs = from_environment(prefix);
    for same_kind in [is_credential, is_endpoint] {
        if given.clone().any(|(name, _)| same_kind(name)) {
            pairs.retain(|(name, _)| !same_kind(name));
        }
    }
    pairs.extend(given.cloned());
    // To name an http:// endpoint is to allow it.
    if pairs.iter().any(|(name, value)| is_endpoint(name) && value.starts_with("http://")) {
        pairs.insert(0, ("allow_http".into(), "true".into()));
    }
    pairs
}

fn is_credential(name: &str) -> bool {
    let is_for_encryption = name.contains("sse_") || name.contains("encryption");
    (is_secret(name) && !is_for_encryption) || name.contains("service_account")
}

fn is_endpoint(name: &str) -> bool {
    let prefixes = ["aws_", "azure_storage_", "azure_", "google_"];
    let name = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    matches!(name, "endpoint" | "endpoint_url" | "endpoint_url_s3" | "base_url")
}

/// The three builders have the same methods, and no trait in common.
macro_rules! cloud {
    ($feature:literal, $name:ident, $prefix:literal, $builder:ty, $key:ty) => {
        #[cfg(feature = $feature)]
        pub(super) fn $name(
            root: &str,
            purpose: Purpose,
            settings: &Settings,
        ) -> io::Result<Objects> {
            let pairs = merged::<$key>($prefix, settings);
            let secrets = Secrets::among(&pairs);
            let mut builder = <$builder>::new()
                .with_url(root)
                .with_client_options(client_options(purpose, settings))
                .with_retry(retries(settings));
            for (key, value) in known::<$key>(&pairs) {
                builder = builder.with_config(key, value);
            }
            let store = builder.build().map_err(|error| secrets.explain(&error))?;
            Ok(Objects { store: Arc::new(store), secrets })
        }
    };
}

cloud!("s3", s3, "AWS_", object_store::aws::AmazonS3Builder, object_store::aws::AmazonS3ConfigKey);
cloud!(
    "gcs",
    gcs,
    "GOOGLE_",
    object_store::gcp::GoogleCloudStorageBuilder,
    object_store::gcp::GoogleConfigKey
);
cloud!(
    "azure",
    azure,
    "AZURE_",
    object_store::azure::MicrosoftAzureBuilder,
    object_store::azure::AzureConfigKey
);
