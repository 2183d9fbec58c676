//! The settings of the Kafka sink, which a build without it takes too, to refuse them clearly.

use std::str::FromStr;

use blkdat::{Progress, nearest_name};

use super::Sink;
use crate::{Error, Notes, Result};

const TOPICS: [&str; 4] =
    ["bitcoin_blocks", "bitcoin_transactions", "realtime", "bitcoin_exchange"];

/// The form of a message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    /// An `Event` of [`PROTO`](super::PROTO).
    #[default]
    Protobuf,
    /// The object that the command prints.
    Json,
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "protobuf" => Ok(Self::Protobuf),
            "json" => Ok(Self::Json),
            _ => Err("the formats are protobuf and json"),
        }
    }
}

/// How to reach Kafka. It has no `Debug`, since its settings can hold passwords.
///
/// ```
/// use blkdat_live::sink::{Encoding, Kafka};
///
/// let kafka = Kafka::new("localhost:9092")
///     .encoding(Encoding::Json)
///     .setting("compression.type", "lz4")
///     .rename("realtime", "mempool")?;
/// assert_eq!(kafka.topics()[2], "mempool");
/// # Ok::<(), blkdat_live::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Kafka {
    pub(super) settings: Vec<(String, String)>,
    #[cfg_attr(not(feature = "kafka"), expect(dead_code))]
    pub(super) encoding: Encoding,
    /// For blocks, their transactions, the mempool and trades.
    pub(super) topics: [String; 4],
}

impl Kafka {
    /// For brokers as `host:port,...`.
    pub fn new(brokers: &str) -> Self {
        let settings = vec![("bootstrap.servers".into(), brokers.into())];
        Self { settings, encoding: Encoding::default(), topics: TOPICS.map(String::from) }
    }

    /// The form of messages.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// One of librdkafka's settings, such as `security.protocol`.
    pub fn setting(mut self, key: &str, value: &str) -> Self {
        self.settings.push((key.into(), value.into()));
        self
    }

    /// Gives another name to one of the four topics.
    pub fn rename(mut self, topic: &str, name: &str) -> Result<Self> {
        let Some(at) = TOPICS.iter().position(|known| *known == topic) else {
            let nearest = nearest_name(topic, TOPICS);
            return Err(Error::Usage(format!("unknown topic {topic:?}; the nearest is {nearest}")));
        };
        let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if !(1..=249).contains(&name.len()) || !name.bytes().all(is_legal) {
            return Err(Error::Usage(format!(
                "{name:?} is not a name that Kafka allows for a topic"
            )));
        }
        self.topics[at] = name.into();
        Ok(self)
    }

    /// The names of the topics.
    pub fn topics(&self) -> &[String] {
        &self.topics
    }

    /// Starts a producer. It waits out an outage of any length, unless `progress` is cancelled.
    #[cfg_attr(not(feature = "kafka"), expect(unused_variables))]
    pub fn connect(self, progress: Progress, notes: Notes) -> Result<Box<dyn Sink>> {
        #[cfg(feature = "kafka")]
        return Ok(Box::new(super::kafka::KafkaSink::new(self, progress, notes)?));
        #[cfg(not(feature = "kafka"))]
        Err(Error::Usage(
            "this build has no Kafka client; build the command with `--features kafka`, or \
             install the Python package"
                .into(),
        ))
    }
}
