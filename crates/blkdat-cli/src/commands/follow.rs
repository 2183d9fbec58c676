use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::Duration,
};

use anyhow::Context;
use blkdat::{Network, Options, Progress, expand_home, require_outside, resolve};
use blkdat_live::{
    Error, Follow, KRAKEN_URL, Notes, Rolling, default_position,
    sink::{Archive, Encoding, JsonLines, Kafka, Sink},
};

use crate::{print::note, store_args::StoreArgs, values, watch};

#[derive(clap::Args)]
pub struct Args {
    /// The node's JSON-RPC address, such as http://127.0.0.1:8332
    #[arg(long, value_name = "URL")]
    rpc: String,
    /// The node's .cookie file (default: BLKDAT_RPC_USER and BLKDAT_RPC_PASSWORD, or else the
    /// cookie in the default data directory)
    #[arg(long, value_name = "FILE", value_parser = values::path())]
    rpc_cookie: Option<PathBuf>,
    /// The node's data directory, for the fees in blocks if it is older than Bitcoin Core 23
    #[arg(long, value_name = "SOURCE")]
    source: Option<String>,
    /// The node's zmqpubsequence address, such as tcp://127.0.0.1:28332
    #[arg(long, value_name = "ADDR")]
    zmq: Option<String>,
    /// The pause between two looks at the node
    #[arg(long, value_name = "MS", default_value_t = Follow::POLL_INTERVAL.as_millis() as u32)]
    poll_interval: u32,
    /// Follow only blocks
    #[arg(long)]
    no_mempool: bool,
    /// Also print the transactions of blocks, which Kafka and the archive always get
    #[arg(long)]
    transactions: bool,
    /// Print the last ten minutes' statistics on standard error this often
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    statistics: Option<u32>,
    /// The node's network (default: from its genesis block)
    #[arg(long, value_name = "NAME")]
    network: Option<Network>,
    /// Where the source's header scans are saved
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<String>,

    /// Start with this block (default: the saved position, or else the node's next block)
    #[arg(long, value_name = "HEIGHT", help_heading = "Position")]
    from_height: Option<u32>,
    /// Stop after this block
    #[arg(long, value_name = "HEIGHT", help_heading = "Position")]
    to_height: Option<u32>,
    /// Where the position is saved (default: in the user's state directory, by node and sinks)
    #[arg(long, value_name = "FILE", help_heading = "Position")]
    #[arg(value_parser = values::path())]
    position: Option<PathBuf>,
    /// Neither resume nor save a position
    #[arg(long, conflicts_with_all = ["position", "archive"], help_heading = "Position")]
    no_position: bool,
    /// Pass over the saved position
    #[arg(long, help_heading = "Position")]
    restart: bool,

    /// Send events to these brokers
    #[arg(long, value_name = "HOST:PORT,...", help_heading = "Sinks")]
    kafka: Option<String>,
    /// protobuf (the default) or json
    #[arg(long, value_name = "NAME", requires = "kafka", help_heading = "Sinks")]
    kafka_format: Option<Encoding>,
    /// Rename bitcoin_blocks, bitcoin_transactions, realtime or bitcoin_exchange; may be repeated
    #[arg(long, value_name = "TOPIC=NAME", requires = "kafka", help_heading = "Sinks")]
    kafka_topic: Vec<String>,
    /// A file with librdkafka's settings, one KEY=VALUE to a line; the place for passwords
    #[arg(long, value_name = "FILE", requires = "kafka", help_heading = "Sinks")]
    #[arg(value_parser = values::path())]
    kafka_config: Option<PathBuf>,
    /// One of librdkafka's settings; may be repeated
    #[arg(long, value_name = "KEY=VALUE", requires = "kafka", help_heading = "Sinks")]
    kafka_option: Vec<String>,
    /// Write hourly Parquet files to this directory or URL
    #[arg(long, value_name = "DIR", help_heading = "Sinks")]
    archive: Option<String>,

    /// Also poll Kraken for the trades of these pairs, such as XBT/USD,XBT/EUR
    #[arg(long, value_name = "PAIR,...", value_delimiter = ',', help_heading = "Trades")]
    kraken: Vec<String>,
    /// Where Kraken's API is
    #[arg(long, value_name = "URL", default_value = KRAKEN_URL, help_heading = "Trades")]
    kraken_url: String,

    #[command(flatten)]
    stores: StoreArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (progress, notes) = (watch::progress(), Notes::new(|text| note(text)));
    let options = args.options(&progress)?;
    let kafka = args.kafka()?;
    let topics = kafka.as_ref().map(|kafka| kafka.topics().join(","));
    let archive = args.archive.as_ref().map(|place| resolve(&*options.store, place)).transpose()?;
    let is_printing = kafka.is_none() && archive.is_none();
    // A look at some blocks shows them again each time, and must not move a follower's position.
    let is_one_off = is_printing && args.from_height.is_some();
    let position = match &args.position {
        None if !args.no_position && !is_one_off => {
            let sinks = [&args.kafka, &topics, &archive].map(|name| name.as_deref().unwrap_or(""));
            Some(default_position(&args.rpc, &sinks.join("\n"))?)
        }
        named => named.clone(),
    };
    args.require_outputs_outside(&options)?;

    let connect = |kafka: Kafka| kafka.connect(progress.clone(), notes.clone());
    let mut sinks = Vec::from_iter(kafka.map(connect).transpose()?);
    let follower = Follow::new(&args.rpc)
        .cookie(args.rpc_cookie.clone())
        .source(args.source.clone())
        .zmq(args.zmq.clone())
        .poll_interval(Duration::from_millis(args.poll_interval.into()))
        .mempool(!args.no_mempool)
        .transactions(args.transactions || !is_printing)
        .position(position.clone())
        .restart(args.restart)
        .kraken(args.kraken.clone(), &args.kraken_url)
        .notes(notes.clone())
        .options(options.clone())
        .start()?;

    // The spool is opened only now, under the lock on the position.
    if let Some((place, position)) = args.archive.as_ref().zip(position) {
        let options = options.store(args.stores.store_for(Progress::default()));
        let spool = position.with_added_extension("spool");
        sinks.push(Box::new(Archive::open(place, &spool, &options, notes)?));
    }
    if is_printing {
        sinks.push(Box::new(JsonLines(io::stdout())));
    }
    sinks.extend(args.statistics.map(statistics));
    match follower.publish(&mut sinks) {
        Err(Error::Source(blkdat::Error::Io { cause, .. }))
            if is_printing && cause.kind() == io::ErrorKind::BrokenPipe =>
        {
            Ok(())
        }
        // An interrupted command reports no error, and the archive's last write can fail.
        Err(error) if watch::was_interrupted() => {
            note(format_args!("error: {error}"));
            Err(error.into())
        }
        result => Ok(result?),
    }
}

impl Args {
    fn options(&self, progress: &Progress) -> blkdat::Result<Options> {
        let mut options = values::options(&[("cache_dir", &self.cache_dir)])?;
        (options.from_height, options.to_height) = (self.from_height, self.to_height);
        options.network = self.network;
        Ok(options.progress(progress.clone()).store(self.stores.store()))
    }

    fn require_outputs_outside(&self, options: &Options) -> blkdat::Result<()> {
        let read = self.source.iter().map(Path::new).chain(self.rpc_cookie.as_deref());
        let read = read.chain(self.kafka_config.as_deref());
        let archive = self.archive.as_deref().map(|place| expand_home(place).into());
        for (name, out) in [("archive", &archive), ("position", &self.position)] {
            out.iter()
                .try_for_each(|out| require_outside(&*options.store, name, out, read.clone()))?;
        }
        Ok(())
    }

    fn kafka(&self) -> anyhow::Result<Option<Kafka>> {
        let Some(brokers) = &self.kafka else { return Ok(None) };
        let read = |path: &PathBuf| fs::read_to_string(path).context(path.display().to_string());
        let file = self.kafka_config.as_ref().map(read).transpose()?.unwrap_or_default();
        let lines =
            file.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));

        let mut kafka = Kafka::new(brokers).encoding(self.kafka_format.unwrap_or_default());
        for setting in lines.chain(self.kafka_option.iter().map(String::as_str)) {
            let (key, value) = pair(setting, "each Kafka setting must be KEY=VALUE")?;
            kafka = kafka.setting(key, value);
        }
        for renaming in &self.kafka_topic {
            let (topic, name) = pair(renaming, "--kafka-topic takes TOPIC=NAME")?;
            kafka = kafka.rename(topic, name)?;
        }
        Ok(Some(kafka))
    }
}

/// The error does not quote the text, which may be a password.
fn pair<'a>(text: &'a str, complaint: &str) -> Result<(&'a str, &'a str), Error> {
    let (key, value) = text.split_once('=').ok_or_else(|| Error::Usage(complaint.into()))?;
    Ok((key.trim(), value.trim()))
}

fn statistics(seconds: u32) -> Box<dyn Sink> {
    let rolling = Arc::new(Mutex::new(Rolling::default()));
    let watched = Arc::downgrade(&rolling);
    thread::spawn(move || {
        loop {
            thread::sleep(Duration::from_secs(seconds.into()));
            let Some(rolling) = watched.upgrade() else { break };
            let figures = rolling
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .statistics(blkdat_live::now());
            note(serde_json::to_string(&figures).expect("numbers serialise"));
        }
    });
    Box::new(rolling)
}
