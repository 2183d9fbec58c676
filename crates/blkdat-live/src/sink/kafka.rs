//! Sends events to Kafka, at least once.

use std::{
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use arrow_array::{RecordBatch, cast::AsArray, new_null_array, types::Int64Type};
use blkdat::Progress;
use rdkafka::{
    ClientConfig, ClientContext, Message,
    error::{KafkaError, RDKafkaErrorCode},
    message::{Header, OwnedHeaders},
    producer::{BaseRecord, DeliveryResult, Producer, ProducerContext, ThreadedProducer},
};

use super::{Encoding, Kafka, Sink, protobuf};
use crate::{Error, EventKind, Events, Notes, Result};

/// The user's settings go before these.
const DEFAULTS: [(&str, &str); 6] = [
    ("client.id", "blkdat"),
    // Also makes the broker acknowledge from all replicas, and keeps the order through retries.
    ("enable.idempotence", "true"),
    ("message.timeout.ms", "0"),
    ("queue.buffering.max.kbytes", "65536"),
    ("reconnect.backoff.max.ms", "2000"),
    // Java's, so that other producers put the same key in the same partition.
    ("partitioner", "murmur2_random"),
];

/// What a record takes besides its value, at most.
const OVERHEAD: usize = 512;
const PAUSE: Duration = Duration::from_millis(2);

/// How long a cancelled job still waits for the broker.
const GRACE: Duration = Duration::from_secs(3);
const NOTE_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct KafkaSink {
    producer: ThreadedProducer<Reports>,
    encoding: Encoding,
    topics: [String; 4],
    largest_value: usize,
    sent: u64,
    progress: Progress,
    cancelled_at: Option<Instant>,
}

struct Reports {
    acknowledged: AtomicU64,
    failure: OnceLock<String>,
    noted_at: Mutex<Option<Instant>>,
    notes: Notes,
    secrets: Vec<String>,
}

impl KafkaSink {
    pub fn new(kafka: Kafka, progress: Progress, notes: Notes) -> Result<Self> {
        let mut config = ClientConfig::new();
        let given = kafka.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        for (key, value) in DEFAULTS.into_iter().chain(given.clone()) {
            config.set(key, value);
        }
        let is_secret = |key: &str| {
            ["password", "secret", "key", "jaas", "bearer"].iter().any(|word| key.contains(word))
        };
        let secrets = given.filter(|(key, value)| is_secret(key) && !value.is_empty());
        let secrets: Vec<_> = secrets.map(|(_, value)| value.to_owned()).collect();
        let refused = |error| {
            let cause = match error {
                // Its own text ends with the value.
                KafkaError::ClientConfig(_, description, ..) => description,
                other => other.to_string(),
            };
            Error::Usage(format!(
                "Kafka settings: {}",
                without(&secrets, cause.trim_end_matches('\0'))
            ))
        };
        let native = config.create_native_config().map_err(refused)?;
        let limit = native.get("message.max.bytes").map_err(refused)?;
        let limit: usize = limit.trim_end_matches('\0').parse().expect("librdkafka has checked it");
        if ["acks", "request.required.acks"].iter().any(|key| config.get(key) == Some("0")) {
            return Err(Error::Usage("Kafka settings: with acks=0 blocks could be lost".into()));
        }
        if config.get("delivery.report.only.error").is_some() {
            return Err(Error::Usage("Kafka settings: every delivery must be reported".into()));
        }
        let (acknowledged, failure, noted_at) = Default::default();
        let reports = Reports { acknowledged, failure, noted_at, notes, secrets: secrets.clone() };
        Ok(Self {
            producer: config.create_with_context(reports).map_err(refused)?,
            encoding: kafka.encoding,
            topics: kafka.topics,
            largest_value: limit.saturating_sub(OVERHEAD),
            sent: 0,
            progress,
            cancelled_at: None,
        })
    }

    fn encode(&self, kind: EventKind, rows: &RecordBatch) -> Vec<Vec<u8>> {
        match self.encoding {
            Encoding::Protobuf => protobuf::encode(kind, rows),
            Encoding::Json => {
                let lines =
                    blkdat_arrow::file::json_lines(rows).expect("every column has a form as text");
                lines.trim_ascii_end().split(|&byte| byte == b'\n').map(Vec::from).collect()
            }
        }
    }

    /// A transaction can be larger than a broker allows, and must not stop the feed for ever.
    fn abridged(&self, events: &Events, row: usize) -> Result<Vec<u8>> {
        let (schema, mut columns, _) = events.rows().slice(row, 1).into_parts();
        for list in columns.iter_mut().filter(|column| column.data_type().is_nested()) {
            *list = new_null_array(list.data_type(), 1);
        }
        self.producer.context().notes.add(format_args!(
            "{} is above Kafka's message.max.bytes, and goes without its inputs and outputs",
            key(events, row)
        ));
        Ok(self.encode(events.kind(), &RecordBatch::try_new(schema, columns)?).remove(0))
    }

    fn check(&mut self) -> Result<()> {
        if let Some(failure) = self.producer.context().failure.get() {
            return Err(Error::Kafka(failure.clone()));
        }
        match self.progress.check() {
            Err(error) if self.cancelled_at.get_or_insert_with(Instant::now).elapsed() > GRACE => {
                Err(error.into())
            }
            _ => Ok(()),
        }
    }
}

impl Sink for KafkaSink {
    fn write(&mut self, events: &Events) -> Result<()> {
        let kind = events.kind();
        let topic = self.topics[match kind {
            EventKind::Block | EventKind::BlockDisconnected => 0,
            EventKind::Transaction => 1,
            EventKind::MempoolAdded | EventKind::MempoolRemoved | EventKind::Gap => 2,
            EventKind::Trade => 3,
        }]
        .clone();
        for (row, mut value) in self.encode(kind, events.rows()).into_iter().enumerate() {
            if value.len() > self.largest_value {
                value = self.abridged(events, row)?;
            }
            let (key, header) =
                (key(events, row), Header { key: "event", value: Some(kind.name()) });
            let mut record = BaseRecord::to(&topic)
                .key(&key)
                .payload(&value)
                .headers(OwnedHeaders::new().insert(header));
            while let Err((error, unsent)) = self.producer.send(record) {
                self.check()?;
                if error.rdkafka_error_code() != Some(RDKafkaErrorCode::QueueFull) {
                    return Err(Error::Kafka(format!("topic {topic}: {error}")));
                }
                record = unsent;
                thread::sleep(PAUSE);
            }
            self.sent += 1;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.check()?;
        while self.producer.context().acknowledged.load(SeqCst) < self.sent {
            thread::sleep(PAUSE);
            self.check()?;
        }
        Ok(())
    }
}

fn key(events: &Events, row: usize) -> String {
    match events.kind() {
        EventKind::Block | EventKind::BlockDisconnected => events.text("block_hash", row).into(),
        EventKind::Gap => "gap".into(),
        EventKind::Trade => {
            let id = events.rows()["trade_id"].as_primitive::<Int64Type>().value(row);
            format!("{}:{}:{id}", events.text("exchange", row), events.text("pair", row))
        }
        _ => events.text("txid", row).into(),
    }
}

fn without(secrets: &[String], text: &str) -> String {
    secrets.iter().fold(text.into(), |text: String, secret| text.replace(secret, "***"))
}

impl ClientContext for Reports {
    fn error(&self, error: KafkaError, reason: &str) {
        let reason = without(&self.secrets, reason);
        let is_lasting = match error.rdkafka_error_code() {
            Some(RDKafkaErrorCode::Fatal) => true,
            // Once a login has worked, a refusal more likely comes from a broker that is starting.
            Some(RDKafkaErrorCode::Authentication) => self.acknowledged.load(SeqCst) == 0,
            _ => false,
        };
        let mut noted_at = self.noted_at.lock().unwrap_or_else(PoisonError::into_inner);
        if is_lasting {
            self.failure.get_or_init(|| reason);
        } else if noted_at.is_none_or(|time| time.elapsed() > NOTE_INTERVAL) {
            *noted_at = Some(Instant::now());
            self.notes.add(format_args!("Kafka: {reason}; waiting"));
        }
    }
}

impl ProducerContext for Reports {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, message)) = result {
            self.failure.get_or_init(|| format!("topic {}: {error}", message.topic()));
        } else {
            self.acknowledged.fetch_add(1, SeqCst);
        }
    }
}
