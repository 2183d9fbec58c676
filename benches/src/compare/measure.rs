//! Runs the contenders.

use std::{
    fs::{self, File},
    io, mem,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    time::Instant,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    Result, page_cache,
    suite::{Answer, Chain, Contender, Suite},
    workshop::{Workshop, empty, expected},
};

pub struct Measured {
    pub contender: &'static Contender,
    /// The median of the runs.
    pub seconds: f64,
    /// The most resident bytes in any run.
    pub memory: u64,
    /// The bytes that it left in `{out}`.
    pub written: u64,
    /// The length of the chain.
    pub blocks: u64,
}

/// Each round runs every contender once, so that a drift in the machine's speed hits all alike.
pub fn suite(suite: &Suite, workshop: &mut Workshop, runs: usize) -> Result<Vec<Measured>> {
    let scratch = workshop.path("scratch");
    empty(&scratch)?;
    let prepare =
        |(index, contender)| Job::new(contender, workshop, scratch.join(format!("{index}")));
    let mut jobs: Vec<_> =
        suite.contenders.iter().enumerate().map(prepare).collect::<Result<_>>()?;
    // SAFETY: `sync` takes no arguments. It keeps new chains from being written out during a run.
    unsafe { libc::sync() };

    for round in 0..=runs {
        match round {
            0 => eprintln!("{}: warming up", suite.name),
            _ => eprintln!("{}: round {round} of {runs}", suite.name),
        }
        for job in &mut jobs {
            let sample = job.run().map_err(|error| format!("{}: {error}", job.contender.name))?;
            job.samples.extend((round > 0).then_some(sample));
        }
    }
    fs::remove_dir_all(scratch)?;
    jobs.into_iter().map(Job::summarise).collect()
}

/// The large chains start with so many coinbase-only blocks.
const EMPTY_BLOCKS: u64 = 550;

struct Sample {
    seconds: f64,
    memory: u64,
    written: u64,
}

struct Job {
    contender: &'static Contender,
    command: Command,
    chain: PathBuf,
    expected: Value,
    scratch: PathBuf,
    out: TempDir,
    samples: Vec<Sample>,
}

impl Job {
    fn new(
        contender: &'static Contender,
        workshop: &mut Workshop,
        scratch: PathBuf,
    ) -> Result<Self> {
        let mut command = Command::new(workshop.program(contender.program)?);
        let chain = workshop.chain(contender.chain)?;
        empty(&scratch.join("kept"))?;
        let out = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new_in(&scratch))?;
        let expected = expected(&chain)?;
        let tip = expected["blocks"].as_u64().ok_or("expected.json has no `blocks`")? - 1;
        let args = contender.args.split(' ').filter(|&arg| arg != "{gzip}");
        if contender.args.contains("{gzip}") {
            let files =
                fs::read_dir(&chain)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
            command
                .args(files.iter().filter(|file| file.extension().is_some_and(|end| end == "gz")));
        }
        command.stdin(Stdio::null()).args(args.map(|arg| {
            match arg {
                "{kept}" => scratch.join("kept"),
                _ => arg
                    .replace("{chain}", &chain.to_string_lossy())
                    .replace("{out}", &out.path().to_string_lossy())
                    .replace("{tip}", &tip.to_string())
                    .replace("{middle}", &tip.midpoint(EMPTY_BLOCKS).to_string())
                    .replace("{empty}", &scratch.join("empty").to_string_lossy())
                    .into(),
            }
        }));
        Ok(Self { contender, command, chain, expected, scratch, out, samples: Vec::new() })
    }

    fn run(&mut self) -> Result<Sample> {
        empty(&self.scratch.join("empty"))?;
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.scratch.join(name));
        self.command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        match self.contender.chain {
            Chain::Cold => page_cache::evict(&self.chain)?,
            _ => page_cache::warm(&self.chain)?,
        }

        let start = Instant::now();
        let (status, memory) = wait(self.command.spawn()?)?;
        let seconds = start.elapsed().as_secs_f64();

        if !status.success() {
            return Err(format!("{status}\n{}", fs::read_to_string(stderr)?).into());
        }
        let printed = &fs::read_to_string(stdout)?;
        let out = self.out.path();
        (self.contender.check)(&Answer { printed, out, expected: &self.expected })?;
        let written = size(out)?;
        empty(out)?;
        Ok(Sample { seconds, memory, written })
    }

    fn summarise(mut self) -> Result<Measured> {
        self.samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let count = self.samples.len();
        Ok(Measured {
            contender: self.contender,
            seconds: self.samples[(count - 1) / 2]
                .seconds
                .midpoint(self.samples[count / 2].seconds),
            memory: self.samples.iter().map(|sample| sample.memory).max().unwrap_or(0),
            written: self.samples[0].written,
            blocks: self.expected["blocks"].as_u64().ok_or("expected.json has no `blocks`")?,
        })
    }
}

fn size(path: &Path) -> io::Result<u64> {
    match path.is_dir() {
        true => fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum(),
        false => Ok(path.metadata()?.len()),
    }
}

/// Waits for a child, and gives its peak resident bytes too.
fn wait(child: Child) -> io::Result<(ExitStatus, u64)> {
    const RSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live values, and nothing else waits for this child.
    if unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage.ru_maxrss as u64 * RSS_UNIT))
}
