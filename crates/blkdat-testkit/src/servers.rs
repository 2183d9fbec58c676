//! The servers that `scripts/with-servers` starts.

use std::env;

use crate::paths::skip;

/// A store on loopback that holds `testdata`, and `nodes` if the reference data is present.
///
/// Where a server is not running, the test is said to be skipped, or fails if `CI` is set.
#[derive(Debug, Clone)]
pub struct Server {
    /// The URL of its root, without a slash at the end.
    pub url: String,
    /// The store settings that reach it, so that no client looks for credentials elsewhere.
    pub settings: Vec<(&'static str, String)>,
}

impl Server {
    /// MinIO.
    pub fn s3() -> Option<Self> {
        let settings = [
            ("aws_endpoint_url", "S3_ENDPOINT"),
            ("aws_access_key_id", "S3_ACCESS_KEY"),
            ("aws_secret_access_key", "S3_SECRET_KEY"),
        ];
        Self::from_variables("S3_URL", &settings)
    }

    /// HDFS, by the address of its active name node.
    pub fn hdfs() -> Option<Self> {
        Self::from_variables("HDFS_URL", &[])
    }

    /// HDFS, by a name service whose first name node stands by.
    pub fn hdfs_name_service() -> Option<Self> {
        Self::from_variables("HDFS_HA_URL", &[("hadoop_conf_dir", "HDFS_CONF_DIR")])
    }

    /// S3 and HDFS, as far as they run.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::s3(), Self::hdfs()].into_iter().flatten()
    }

    /// The URL of a directory that no other test, and no earlier run, has used.
    pub fn scratch(&self) -> String {
        format!("{}/scratch/{:016x}", self.url, fastrand::u64(..))
    }

    fn from_variables(url: &str, settings: &[(&'static str, &str)]) -> Option<Self> {
        let variable = |name: &str| {
            let name = format!("BLKDAT_TEST_{name}");
            let wanted = format!("a server at {name} (run it under scripts/with-servers)");
            env::var(name).inspect_err(|_| skip(&wanted)).ok()
        };
        let settings = settings.iter().map(|&(key, name)| Some((key, variable(name)?)));
        Some(Self { url: variable(url)?, settings: settings.collect::<Option<_>>()? })
    }
}
