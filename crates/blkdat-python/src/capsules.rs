//! Arrow data for other libraries, through the Arrow PyCapsule interface.

use std::thread::{self, ThreadId};

use arrow_array::{
    Array, RecordBatch, RecordBatchReader, StructArray,
    ffi::{FFI_ArrowArray, FFI_ArrowSchema},
    ffi_stream::FFI_ArrowArrayStream,
};
use arrow_schema::{ArrowError, Schema, SchemaRef};
use pyo3::{exceptions::PyKeyboardInterrupt, prelude::*, types::PyCapsule};

use crate::{failure::Failure, job::Job};

pub type Capsule<'py> = Bound<'py, PyCapsule>;

pub fn schema<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Capsule<'py>> {
    let schema = FFI_ArrowSchema::try_from(schema).map_err(Failure::from)?;
    PyCapsule::new_with_value(py, schema, c"arrow_schema")
}

/// Rows in memory.
#[pyclass(module = "blkdat._native", frozen)]
pub struct Batch(pub RecordBatch);

#[pymethods]
impl Batch {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<(Capsule<'py>, Capsule<'py>)> {
        // The interface lets a producer keep its own schema.
        drop(requested_schema);
        let array = FFI_ArrowArray::new(&StructArray::from(self.0.clone()).into_data());
        Ok((schema(py, &self.0.schema())?, PyCapsule::new_with_value(py, array, c"arrow_array")?))
    }
}

type Start = Box<dyn FnOnce() -> Result<Job<RecordBatch>, Failure> + Send>;

/// A stream whose job starts with the first batch, since some consumers want only the schema.
pub fn stream(py: Python<'_>, schema: SchemaRef, start: Start) -> PyResult<Capsule<'_>> {
    let threading = py.import("threading")?;
    let on_main_thread =
        threading.call_method0("current_thread")?.is(&threading.call_method0("main_thread")?);
    let main_thread = on_main_thread.then(|| thread::current().id());
    let stream = Stream { schema, start: Some(start), job: None, main_thread };
    PyCapsule::new_with_value(
        py,
        FFI_ArrowArrayStream::new(Box::new(stream)),
        c"arrow_array_stream",
    )
}

/// Nothing here may panic, which would abort the interpreter: the work is on the job's thread.
struct Stream {
    schema: SchemaRef,
    start: Option<Start>,
    job: Option<Result<Job<RecordBatch>, Failure>>,
    /// Only that thread gets signals. Taking the interpreter's lock on another could deadlock with
    /// a consumer that holds it.
    main_thread: Option<ThreadId>,
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(start) = self.start.take() {
            self.job = Some(start());
        }
        let job = match self.job.as_mut()? {
            Ok(job) => job,
            Err(failure) => return Some(Err(failure.clone().into())),
        };
        let gets_signals = self.main_thread == Some(thread::current().id());
        loop {
            let polled = match gets_signals {
                true => Python::attach(|py| check_signals(py).map(|()| py.detach(|| job.poll()))),
                false => Ok(job.poll()),
            };
            match polled {
                Ok(Some(message)) => return message.map_err(ArrowError::from).transpose(),
                Ok(None) => {}
                Err(interruption) => return Some(Err(interruption)),
            }
        }
    }
}

impl RecordBatchReader for Stream {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

/// An exception cannot cross the stream, so Ctrl-C is raised again for when the consumer returns.
fn check_signals(py: Python<'_>) -> Result<(), ArrowError> {
    py.check_signals().map_err(|error| {
        if error.is_instance_of::<PyKeyboardInterrupt>(py) {
            // SAFETY: it only marks SIGINT as pending, and may be called at any time.
            unsafe { pyo3::ffi::PyErr_SetInterrupt() };
        }
        ArrowError::ExternalError("interrupted by a signal".into())
    })
}
