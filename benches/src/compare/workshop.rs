//! Builds programs and generates chains, each when it is first needed.

use std::{
    collections::{HashMap, hash_map::Entry},
    env,
    ffi::OsStr,
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use flate2::{Compression, write::GzEncoder};
use serde_json::Value;

use crate::{
    Options, Result,
    suite::{Chain, Program},
};

pub struct Workshop<'a> {
    options: &'a Options,
    /// Cargo's target directory.
    target: PathBuf,
    programs: HashMap<Program, PathBuf>,
}

impl<'a> Workshop<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let runner = env::current_exe()?;
        let target = runner.ancestors().nth(2).ok_or("the runner is not in a target directory")?;
        let given = [(Program::Blkdat, &options.blkdat), (Program::Peers, &options.peers)];
        let programs =
            given.into_iter().filter_map(|(program, path)| Some((program, path.clone()?)));
        Ok(Self { options, target: target.into(), programs: programs.collect() })
    }

    /// A place for generated files.
    pub fn path(&self, name: &str) -> PathBuf {
        self.target.join("compare").join(name)
    }

    pub fn program(&mut self, program: Program) -> Result<PathBuf> {
        let (package, binary, features) = match program {
            Program::Blkdat => ("blkdat-cli", "blkdat", ""),
            Program::Inflate => ("blkdat-benches", "inflate", ""),
            Program::Peers => ("blkdat-benches", "peers", "peers"),
            Program::ReadTable => ("blkdat-benches", "read-table", ""),
            Program::Testkit => ("blkdat-testkit", "blkdat-testkit", "index"),
        };
        if let Entry::Vacant(entry) = self.programs.entry(program) {
            succeed(
                Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
                    .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
                    .args(["build", "--release", "--package", package, "--bin", binary])
                    .args(["--features", features, "--target-dir"])
                    .arg(&self.target),
            )?;
            entry.insert(self.target.join("release").join(binary));
        }
        Ok(self.programs[&program].clone())
    }

    pub fn chain(&mut self, chain: Chain) -> Result<PathBuf> {
        match chain {
            Chain::Large | Chain::Cold => self.full_blocks(&self.options.chain, "1000", "16"),
            Chain::Shuffled => self.full_blocks(&self.options.shuffled_chain, "1000", "1024"),
            Chain::Small => self.full_blocks(&None, "1", "16"),
            Chain::Huge => self.full_blocks(&self.options.huge_chain, "10000", "16"),
            Chain::Plain => {
                let source = self.chain(Chain::Large)?;
                let name = name_of_copy("plain", &source)?;
                self.generate(&name, &["plain".as_ref(), source.as_ref()], &[])
            }
            Chain::NoUndo => self.copy_of_large("no-undo", "rev", |_, _| Ok(())),
            Chain::Gzip => self.copy_of_large("gzip", "blk", |file, copy| {
                let copy = File::create(copy.with_added_extension("gz"))?;
                let mut encoder = GzEncoder::new(copy, Compression::fast());
                io::copy(&mut File::open(file)?, &mut encoder)?;
                encoder.try_finish()
            }),
            Chain::Tiny(blocks) => {
                let blocks = blocks.to_string();
                self.generate(&format!("tiny-{blocks}"), &["tiny".as_ref()], &[blocks.as_ref()])
            }
        }
    }

    fn full_blocks(
        &mut self,
        given: &Option<PathBuf>,
        megabytes: &str,
        window: &str,
    ) -> Result<PathBuf> {
        if let Some(given) = given {
            return Ok(given.clone());
        }
        let template = self.options.template.as_deref();
        let shapes = template.and_then(Path::file_stem).unwrap_or("built-in".as_ref());
        let mut args = [megabytes, "1", "--shuffle-window", window].map(OsStr::new).to_vec();
        args.extend(template.map(Path::as_os_str));
        let name = format!("{megabytes}-{}-{window}", shapes.display());
        self.generate(&name, &["large".as_ref()], &args)
    }

    /// Links to the large chain's files. Those whose names have the prefix are left to `replace`.
    fn copy_of_large(
        &mut self,
        kind: &str,
        prefix: &str,
        replace: impl Fn(&Path, &Path) -> io::Result<()>,
    ) -> Result<PathBuf> {
        let source = self.chain(Chain::Large)?.canonicalize()?;
        let dir = self.path(&name_of_copy(kind, &source)?);
        self.make_once(dir, |_, partial| {
            for entry in fs::read_dir(source)? {
                let (file, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
                match name.as_encoded_bytes().starts_with(prefix.as_bytes()) {
                    true => replace(&file, &partial.join(name))?,
                    false => symlink(file, partial.join(name))?,
                }
            }
            Ok(())
        })
    }

    /// Runs the test kit with the output directory between `before` and `after`.
    fn generate(&mut self, name: &str, before: &[&OsStr], after: &[&OsStr]) -> Result<PathBuf> {
        self.make_once(self.path(name), |workshop, partial| {
            let mut kit = Command::new(workshop.program(Program::Testkit)?);
            succeed(kit.args(before).arg(partial).args(after))
        })
    }

    fn make_once(
        &mut self,
        dir: PathBuf,
        make: impl FnOnce(&mut Self, &Path) -> Result,
    ) -> Result<PathBuf> {
        // Links whose chain has gone count as absent.
        if !dir.join("expected.json").exists() {
            eprintln!("generating {}", dir.display());
            // An interrupted run must not leave what looks like a whole chain.
            let partial = self.path("partial");
            empty(&partial)?;
            make(self, &partial)?;
            empty(&dir)?;
            fs::rename(partial, &dir)?;
        }
        Ok(dir)
    }
}

fn name_of_copy(kind: &str, chain: &Path) -> Result<String> {
    let tip = &expected(chain)?["tip"];
    Ok(format!("{kind}-{:.16}", tip.as_str().ok_or("expected.json has no tip")?))
}

pub fn expected(chain: &Path) -> Result<Value> {
    let path = chain.join("expected.json");
    let text = fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(serde_json::from_slice(&text)?)
}

/// Leaves `dir` existing and empty.
pub fn empty(dir: &Path) -> Result {
    if dir.exists() {
        fs::remove_dir_all(dir)?;
    }
    Ok(fs::create_dir_all(dir)?)
}

fn succeed(command: &mut Command) -> Result {
    let status = command.status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} ended with {status}").into()) }
}
