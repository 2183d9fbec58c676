//! Settings of the stores, given by name or found in the environment.

use std::{env, fmt::Display, time::Duration};

/// The settings that this crate reads itself. The others are object_store's and Hadoop's.
const OWN: [&str; 9] = [
    "max_retries",
    "retry_timeout",
    "connect_timeout",
    "read_timeout",
    "http_authorization",
    "http_query",
    "hadoop_conf_dir",
    "hadoop_user_name",
    "fs.defaultfs",
];
const HADOOP_PREFIXES: [&str; 3] = ["dfs.", "ipc.", "hadoop."];

/// What an unknown name is compared with, beside [`OWN`]: object_store cannot list its keys.
const COMMON: [&str; 14] = [
    "endpoint",
    "region",
    "skip_signature",
    "request_payer",
    "virtual_hosted_style_request",
    "proxy_url",
    "aws_endpoint_url",
    "aws_access_key_id",
    "aws_secret_access_key",
    "aws_session_token",
    "google_service_account",
    "azure_storage_account_name",
    "azure_storage_account_key",
    "azure_storage_sas_token",
];

/// A setting that no store takes. The message never holds a secret value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum SettingError {
    /// No store in this build has a setting of this name.
    #[error("unknown store setting {name:?}; did you mean {nearest}?")]
    Unknown { name: String, nearest: &'static str },
    /// The value does not suit the setting.
    #[error("invalid value for the store setting {name}: {reason}")]
    Invalid { name: &'static str, reason: String },
}

/// Whether a store in this build has a setting of this name.
pub fn is_setting(name: &str) -> bool {
    let name = normalise(name);
    OWN.contains(&name.to_ascii_lowercase().as_str())
        || is_hadoop_property(&name)
        || crate::backend::takes_setting(&name)
}

/// Whether the value of a setting is a credential, to be kept out of logs and plans.
pub fn is_secret(name: &str) -> bool {
    let name = normalise(name).to_ascii_lowercase();
    let endings = ["key", "key_id", "key_base64", "secret", "token", "authorization", "query"];
    endings.iter().any(|ending| name.ends_with(ending)) || name.contains("password")
}

/// Hadoop's names are case-sensitive, and have dashes.
fn normalise(name: &str) -> String {
    if name.contains('.') { name.into() } else { name.to_ascii_lowercase().replace('-', "_") }
}

pub(crate) fn is_hadoop_property(name: &str) -> bool {
    HADOOP_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// It has no `Debug`, because it holds credentials.
pub(crate) struct Settings {
    pub given: Vec<(String, String)>,
    pub max_retries: usize,
    /// No retry starts later than this after the first attempt.
    pub retry_timeout: Duration,
    pub connect_timeout: Duration,
    /// The longest silence of a server.
    pub read_timeout: Duration,
}

impl Settings {
    pub fn new(given: impl Iterator<Item = (String, String)>) -> Result<Self, SettingError> {
        let given: Vec<_> = given.map(|(name, value)| (normalise(&name), value)).collect();
        if let Some((name, _)) = given.iter().find(|(name, _)| !is_setting(name)) {
            let nearest = blkdat::nearest_name(name, OWN.into_iter().chain(COMMON));
            return Err(SettingError::Unknown { name: name.clone(), nearest });
        }
        let duration = |name, seconds| {
            let parse = |text: &str| match humantime::parse_duration(text) {
                Ok(time) if !time.is_zero() && time.as_secs() <= 86_400 => Ok(time),
                _ => Err("a time is above zero, at most a day, and has a unit: 500ms, 30s, 2m"),
            };
            parsed(&given, name, parse).map(|time| time.unwrap_or(Duration::from_secs(seconds)))
        };
        Ok(Self {
            max_retries: parsed(&given, "max_retries", str::parse::<u16>)?.map_or(8, usize::from),
            retry_timeout: duration("retry_timeout", 30)?,
            connect_timeout: duration("connect_timeout", 5)?,
            read_timeout: duration("read_timeout", 20)?,
            given,
        })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        find(&self.given, name)
    }

    /// A setting, or else the variable `BLKDAT_<NAME>`.
    pub fn get_or_env(&self, name: &str) -> Option<String> {
        let variable = || env::var(format!("BLKDAT_{}", name.to_ascii_uppercase())).ok();
        self.get(name).map(String::from).or_else(variable).filter(|value| !value.is_empty())
    }
}

/// The variables whose names start with a prefix, as settings. Empty ones count as unset.
pub(crate) fn from_environment(prefix: &str) -> Vec<(String, String)> {
    let text = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    text.filter(|(name, value)| name.starts_with(prefix) && !value.is_empty())
        .map(|(name, value)| (name.to_ascii_lowercase(), value))
        .collect()
}

fn find<'a>(given: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let found = given.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.as_str())
}

fn parsed<T, E: Display>(
    given: &[(String, String)],
    name: &'static str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>, SettingError> {
    let value = find(given, name).map(parse).transpose();
    value.map_err(|error| SettingError::Invalid { name, reason: error.to_string() })
}
