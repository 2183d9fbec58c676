//! Paths with their options: opening them, and the parts of that which a cluster shares out.

use std::sync::Arc;

use blkdat::{Network, Options, Progress, ScanTask, Split, Store};
use blkdat_remote::RemoteStore;
use pyo3::prelude::*;

use crate::{
    chain::Chain,
    failure::{Failure, Result},
    job::{self, Watcher},
};

pub type Settings = Vec<(String, String)>;

pub fn parse_options(settings: &Settings) -> Result<Options> {
    let mut options = Options::new();
    settings.iter().try_for_each(|(name, value)| options.set(name, value))?;
    Ok(options)
}

#[pyclass(module = "blkdat._native", frozen)]
#[derive(Clone)]
pub struct Source {
    /// Absolute paths, and URLs without credentials.
    #[pyo3(get)]
    paths: Vec<String>,
    options: Options,
    store: RemoteStore,
}

impl Source {
    fn options(&self, progress: Progress) -> Options {
        let store = Arc::new(self.store.clone().progress(progress.clone()));
        self.options.clone().store(store).progress(progress)
    }

    /// A split that another process has planned.
    pub fn split(&self, bytes: &[u8], progress: Progress) -> Result<Split> {
        let Options { store, progress, .. } = self.options(progress);
        Ok(Split::from_bytes_in(bytes, store, progress)?)
    }
}

#[pymethods]
impl Source {
    /// Without paths, the node's default data directory.
    #[new]
    fn new(paths: Option<Vec<String>>, options: Settings, storage: Settings) -> Result<Self> {
        let options = parse_options(&options)?;
        let store = RemoteStore::new(storage).map_err(Failure::usage)?;
        let paths = paths.map_or_else(|| default_paths(&options), Ok)?;
        let paths = paths.iter().map(|path| store.resolve(path).map_err(Failure::usage));
        Ok(Self { paths: paths.collect::<Result<_>>()?, options, store })
    }

    /// The options as they were understood, in JSON.
    fn parsed_options(&self) -> String {
        job::json(&self.options)
    }

    /// With `survey`, a lost block is no error.
    fn open(&self, py: Python<'_>, survey: bool, watcher: Watcher) -> PyResult<Chain> {
        let source = self.clone();
        job::run(py, watcher, move |progress| {
            let (options, paths) = (source.options(progress), &source.paths);
            Ok(Chain::new(if survey { options.survey(paths) } else { options.open(paths) }?))
        })
    }

    /// The header passes whose results are not saved yet.
    fn pending_scans(&self, py: Python<'_>) -> PyResult<Vec<Vec<u8>>> {
        let source = self.clone();
        job::run(py, None, move |progress| {
            let tasks = ScanTask::pending(&source.paths, &source.options(progress))?;
            Ok(tasks.iter().map(ScanTask::to_bytes).collect())
        })
    }

    fn run_scan(&self, py: Python<'_>, task: &[u8]) -> PyResult<Vec<u8>> {
        let (source, task) = (self.clone(), ScanTask::from_bytes(task).map_err(Failure::from)?);
        job::run(py, None, move |progress| Ok(task.run(&source.options(progress))?))
    }

    fn save_scan(&self, py: Python<'_>, task: &[u8], result: &[u8]) -> Result<()> {
        Ok(py.detach(|| ScanTask::from_bytes(task)?.save(result, &self.options))?)
    }
}

fn default_paths(options: &Options) -> Result<Vec<String>> {
    let directory = blkdat::default_data_dir(options.network.unwrap_or(Network::Bitcoin));
    let homeless = || Failure::usage("no source is named, and there is no home directory");
    Ok(vec![directory.ok_or_else(homeless)?.to_string_lossy().into()])
}

/// The name and the description of every option.
#[pyfunction]
pub fn option_help() -> Vec<(&'static str, &'static str)> {
    Options::SPECS.iter().map(|spec| (spec.name, spec.help)).collect()
}

/// Whether a name is an option's, in any of its spellings.
#[pyfunction]
pub fn is_option(name: &str) -> bool {
    !matches!(Options::new().set(name, ""), Err(blkdat::Error::UnknownOption { .. }))
}

/// Of some known names, the one that a misspelt name most likely means.
#[pyfunction]
pub fn nearest_name(name: &str, known: Vec<String>) -> String {
    blkdat::nearest_name(name, known.iter().map(String::as_str)).into()
}

/// Whether the value of a store's setting is a credential.
#[pyfunction]
pub fn is_secret(name: &str) -> bool {
    blkdat_remote::is_secret(name)
}
