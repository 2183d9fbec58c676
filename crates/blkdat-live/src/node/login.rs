//! The credentials for a node.

use std::{env, fs, path::PathBuf};

use base64::{Engine, engine::general_purpose::STANDARD};
use blkdat::Network;

use crate::{Error, Result, http::Endpoint};

/// The RPC ports by which a default data directory is chosen.
const PORTS: [(u16, Network); 8] = [
    (18332, Network::Testnet3),
    (48332, Network::Testnet4),
    (38332, Network::Signet),
    (18443, Network::Regtest),
    (8336, Network::Namecoin),
    (9332, Network::Litecoin),
    (19332, Network::LitecoinTestnet),
    (19443, Network::LitecoinRegtest),
];

pub(crate) enum Login {
    Cookie(PathBuf),
    Password(Vec<u8>),
    Absent,
}

impl Login {
    pub fn choose(
        node: &Endpoint,
        cookie: Option<PathBuf>,
        network: Option<Network>,
    ) -> Result<Self> {
        if let Some(login) = cookie.map(Self::Cookie).or(node.login.clone().map(Self::Password)) {
            return Ok(login);
        }
        match (env::var("BLKDAT_RPC_USER").ok(), env::var("BLKDAT_RPC_PASSWORD").ok()) {
            (Some(user), Some(password)) => Ok(Self::Password(format!("{user}:{password}").into())),
            // The cookie of this machine's node is never sent to another machine unasked.
            (None, None) if !node.is_loopback => Ok(Self::Absent),
            (None, None) => {
                let usual = PORTS.iter().find(|(port, _)| node.port == Some(*port));
                let network = network.or(usual.map(|usual| usual.1)).unwrap_or(Network::Bitcoin);
                let cookie =
                    |dir: PathBuf| Self::Cookie(dir.join(network.subfolder()).join(".cookie"));
                Ok(blkdat::default_data_dir(network).map_or(Self::Absent, cookie))
            }
            _ => Err(Error::Usage("set both BLKDAT_RPC_USER and BLKDAT_RPC_PASSWORD".into())),
        }
    }

    /// The value of the `Authorization` header. A node writes a new cookie at each start.
    pub fn header(&self) -> Option<String> {
        let secret = match self {
            Self::Cookie(path) => fs::read(path).ok()?.trim_ascii_end().to_vec(),
            Self::Password(secret) => secret.clone(),
            Self::Absent => return None,
        };
        Some(format!("Basic {}", STANDARD.encode(secret)))
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Cookie(path) => match fs::read(path) {
                Ok(_) => format!("the cookie {}", path.display()),
                Err(error) => format!("a request without the cookie {}: {error}", path.display()),
            },
            Self::Password(_) => "the user and password".into(),
            Self::Absent => "a request without credentials".into(),
        }
    }
}
