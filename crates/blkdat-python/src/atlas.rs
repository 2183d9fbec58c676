//! Scans of web crawls, and reports on their hits.

use std::sync::Arc;

use blkdat::{Progress, Store, expand_home};
use blkdat_analysis::Cutoff;
use blkdat_atlas::{CountrySource, Report, Scan, hits};
use blkdat_remote::RemoteStore;
use pyo3::prelude::*;

use crate::{
    chain::Chain,
    failure::{Failure, Result},
    job::{self, Watcher},
    source::Settings,
    table::Table,
};

#[pyclass(module = "blkdat._native", frozen)]
#[derive(Clone)]
pub struct Crawl {
    sources: Vec<String>,
    scan: Scan,
    store: RemoteStore,
}

impl Crawl {
    fn scan(&self, progress: Progress) -> Scan {
        let store = Arc::new(self.store.clone().progress(progress.clone()));
        let options = self.scan.options.clone().store(store).progress(progress);
        Scan { options, ..self.scan.clone() }
    }
}

#[pymethods]
impl Crawl {
    #[new]
    fn new(sources: Vec<String>, options: Settings, storage: Settings) -> Result<Self> {
        let mut scan = Scan::default();
        options.iter().try_for_each(|(name, value)| scan.set(name, value))?;
        let store = RemoteStore::new(storage).map_err(Failure::usage)?;
        let sources = sources.iter().map(|path| store.resolve(path).map_err(Failure::usage));
        Ok(Self { sources: sources.collect::<Result<_>>()?, scan, store })
    }

    /// Absolute paths, and URLs without credentials.
    #[getter]
    fn sources(&self) -> Vec<String> {
        self.sources.clone()
    }

    fn files(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        let crawl = self.clone();
        job::run(py, None, move |progress| Ok(crawl.scan(progress).files(&crawl.sources)?))
    }

    /// The hits of all sources, or of one of their files.
    fn table(&self, file: Option<String>) -> Table {
        let crawl = self.clone();
        Table::new("hits", hits::schema(), &self.scan.options, move |progress, notes| {
            let scan = crawl.scan(progress);
            let reader = match file.clone() {
                Some(file) => scan.read_files(vec![file]),
                None => scan.read(&crawl.sources),
            };
            Ok(notes.at_end(reader?, |reader, found| {
                found.summary = Some(job::json(reader.summary()));
            }))
        })
    }

    fn write(&self, py: Python<'_>, out: &str, watcher: Watcher) -> PyResult<String> {
        let (crawl, out) = (self.clone(), expand_home(out));
        job::run(py, watcher, move |progress| {
            Ok(job::json(&crawl.scan(progress).write(&crawl.sources, out)?))
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ReportRequest {
    hits: Vec<String>,
    out: String,
    max_addresses: u32,
    country_sources: Option<Vec<String>>,
    at_height: Option<u32>,
    at_date: Option<String>,
}

#[pyfunction]
pub fn atlas_report(
    py: Python<'_>,
    chain: &Chain,
    request: ReportRequest,
    watcher: Watcher,
) -> PyResult<String> {
    chain.report(py, watcher, move |chain| {
        let parse = |names: Vec<String>| -> blkdat::Result<Vec<CountrySource>> {
            names.iter().map(|name| name.parse()).collect()
        };
        let date = request.at_date.as_deref().map(Cutoff::date).transpose()?;
        let report = Report::new()
            .max_addresses(request.max_addresses)
            .country_sources(request.country_sources.map(parse).transpose()?)
            .at(request.at_height.map(Cutoff::Height).or(date));
        Ok(report.write(&request.hits, chain, &request.out)?)
    })
}
