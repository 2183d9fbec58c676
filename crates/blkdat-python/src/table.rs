//! Tables that can be read any number of times.

use std::{
    iter,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::SchemaRef;
use blkdat::{Options, Progress, expand_home, require_outside};
use blkdat_analysis::AnalysisReader;
use blkdat_arrow::{
    file::{FileFormat, write_file},
    type_name,
};
use pyo3::prelude::*;

use crate::{
    by_block::ByBlock,
    capsules::{self, Batch, Capsule},
    failure::Result,
    job::{self, Job, Watcher},
};

pub type Reader = Box<dyn RecordBatchReader + Send>;
type Open = dyn Fn(Progress, Notes) -> Result<Reader> + Send + Sync;

/// What the last read of a table found beside its rows.
#[derive(Clone, Default)]
pub struct Notes(Arc<Mutex<Found>>);

#[derive(Default)]
pub struct Found {
    unknown_spent_outputs: Option<u64>,
    /// For prices: what each file gave, in JSON.
    pub files: Option<String>,
    /// For hits: the scan's counts, in JSON.
    pub summary: Option<String>,
}

impl Notes {
    pub fn lock(&self) -> MutexGuard<'_, Found> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes how many spent outputs were unknown, when a reader has given all its batches.
    pub fn after<R>(self, reader: R, unknown: fn(&R) -> u64) -> Reader
    where
        R: RecordBatchReader + Send + 'static,
    {
        self.at_end(reader, move |reader, found| {
            found.unknown_spent_outputs = Some(unknown(reader))
        })
    }

    pub fn at_end<R>(self, mut reader: R, note: impl Fn(&R, &mut Found) + Send + 'static) -> Reader
    where
        R: RecordBatchReader + Send + 'static,
    {
        let schema = reader.schema();
        let batches = iter::from_fn(move || {
            reader.next().or_else(|| {
                note(&reader, &mut self.lock());
                None
            })
        });
        Box::new(RecordBatchIterator::new(batches, schema))
    }

    pub fn after_analysis(self, reader: AnalysisReader) -> Reader {
        self.after(reader, |reader| reader.totals().unknown_spent_outputs.unwrap_or(0))
    }
}

#[pyclass(module = "blkdat._native", frozen)]
#[derive(Clone)]
pub struct Table {
    #[pyo3(get)]
    name: &'static str,
    schema: SchemaRef,
    options: Options,
    /// What the table is read from, and so may not be written to.
    sources: Vec<String>,
    open: Arc<Open>,
    notes: Notes,
    /// Present if each row comes from one block.
    #[pyo3(get)]
    pub by_block: Option<ByBlock>,
}

impl Table {
    pub fn new(
        name: &'static str,
        schema: SchemaRef,
        options: &Options,
        open: impl Fn(Progress, Notes) -> Result<Reader> + Send + Sync + 'static,
    ) -> Self {
        let (options, open) = (options.clone(), Arc::new(open));
        let (sources, notes) = Default::default();
        Self { name, schema, options, sources, open, notes, by_block: None }
    }

    pub fn read_from(self, sources: &[String]) -> Self {
        Self { sources: sources.into(), ..self }
    }

    fn start(self, watcher: Watcher) -> Result<Job<RecordBatch>> {
        Job::start(watcher, move |sink| {
            (self.open)(sink.progress.clone(), self.notes)?.try_for_each(|batch| sink.send(batch?))
        })
    }
}

#[pymethods]
impl Table {
    /// The name and the type of each column.
    #[getter]
    fn columns(&self) -> Vec<(&str, String)> {
        let fields = self.schema.fields().iter();
        fields.map(|field| (field.name().as_str(), type_name(field.data_type()))).collect()
    }

    #[getter]
    fn unknown_spent_outputs(&self) -> Option<u64> {
        self.notes.lock().unknown_spent_outputs
    }

    #[getter]
    fn files(&self) -> Option<String> {
        self.notes.lock().files.clone()
    }

    #[getter]
    fn summary(&self) -> Option<String> {
        self.notes.lock().summary.clone()
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        capsules::schema(py, &self.schema)
    }

    /// For other libraries.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        let table = self.clone();
        capsules::stream(py, self.schema.clone(), Box::new(|| table.start(None)))
    }

    /// For our own methods, since the errors keep their types.
    fn read(&self, watcher: Watcher) -> Result<Batches> {
        self.clone().start(watcher).map(Batches)
    }

    fn write(&self, py: Python<'_>, path: &str, watcher: Watcher) -> PyResult<u64> {
        let (Self { options, sources, open, notes, .. }, path) = (self.clone(), expand_home(path));
        job::run(py, watcher, move |progress| {
            // A wrong extension is refused before any work.
            FileFormat::from_path(&path)?;
            require_outside(&*options.store, "path", &path, sources)?;
            Ok(write_file(path, open(progress.clone(), notes)?, &options.progress(progress))?)
        })
    }
}

#[pyclass(module = "blkdat._native")]
pub struct Batches(Job<RecordBatch>);

#[pymethods]
impl Batches {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Batch>> {
        Ok(self.0.next(py)?.map(Batch))
    }

    /// Waits a moment at most, and says whether `__next__` would now return without waiting.
    fn is_ready(&mut self, py: Python<'_>) -> bool {
        py.detach(|| self.0.is_ready())
    }
}
