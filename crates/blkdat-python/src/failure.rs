//! From Rust's errors and panics to the exceptions of `blkdat._errors`.

use std::{any::Any, fmt::Display, io::ErrorKind};

use arrow_schema::ArrowError;
use blkdat::Location;
use pyo3::prelude::*;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// An exception that is yet to be made, so that any thread can hold it without the interpreter.
#[derive(Debug, Clone)]
pub struct Failure {
    class: &'static str,
    message: String,
    location: Option<Location>,
}

impl Failure {
    fn new(class: &'static str, message: impl Display) -> Self {
        Self { class, message: message.to_string(), location: None }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new("UsageError", message)
    }

    /// For an argument whose parser says only what it takes.
    pub fn invalid(name: &str, value: &str) -> impl FnOnce(&'static str) -> Self {
        move |reason| Self::usage(format_args!("invalid {name} {value:?}: {reason}"))
    }

    pub fn from_panic(panic: &dyn Any) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref().copied()).unwrap_or("a panic");
        Self::new("InternalError", format_args!("a bug in blkdat: {text}"))
    }

    fn of_request_or_data(error: impl Display, is_usage: bool) -> Self {
        if is_usage { Self::usage(error) } else { Self::new("DataError", error) }
    }

    fn exception(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let exception = py.import("blkdat._errors")?.call_method1(self.class, (self.message,))?;
        if let Some(location) = self.location {
            exception.setattr("file", location.file)?;
            exception.setattr("offset", location.offset)?;
            exception.setattr("height", location.height)?;
        }
        Ok(exception)
    }
}

impl From<blkdat::Error> for Failure {
    fn from(error: blkdat::Error) -> Self {
        use blkdat::Error::*;
        let (class, location) = match &error {
            Io { cause, .. } if cause.kind() == ErrorKind::NotFound => ("NotFoundError", None),
            Io { .. } => ("StorageError", None),
            Lost(loss) => ("DamagedError", Some(&loss.location)),
            Damaged { location, .. } | DamagedUndo { location, .. } => {
                ("DamagedError", Some(location))
            }
            TooLarge { location, .. } => ("DataError", Some(location)),
            Changed { location } => ("SourceChangedError", Some(location)),
            MissingHeights { .. } => ("MissingHeightsError", None),
            _ => return Self::of_request_or_data(&error, error.is_usage()),
        };
        Self { location: location.cloned(), ..Self::new(class, &error) }
    }
}

impl From<blkdat_arrow::Error> for Failure {
    fn from(error: blkdat_arrow::Error) -> Self {
        use blkdat_arrow::Error::{Arrow, NoSpentOutputs, Source};
        match error {
            Source(error) => error.into(),
            // The writers pass on the errors of any reader.
            Arrow(error) => error.into(),
            NoSpentOutputs { .. } => Self::new("MissingUndoError", error),
            _ => Self::of_request_or_data(&error, error.is_usage()),
        }
    }
}

impl From<blkdat_analysis::Error> for Failure {
    fn from(error: blkdat_analysis::Error) -> Self {
        use blkdat_analysis::Error::{BadAddress, Chain, DateNotCovered, Table};
        match error {
            Chain(error) => error.into(),
            Table(error) => error.into(),
            BadAddress { .. } => Self::usage(error),
            DateNotCovered { .. } => Self::new("MissingHeightsError", error),
            _ => Self::of_request_or_data(&error, error.is_usage()),
        }
    }
}

impl From<blkdat_atlas::Error> for Failure {
    fn from(error: blkdat_atlas::Error) -> Self {
        use blkdat_atlas::Error::{Analysis, Source, Table};
        match error {
            Analysis(error) => error.into(),
            Source(error) => error.into(),
            Table(error) => error.into(),
            _ => Self::of_request_or_data(&error, error.is_usage()),
        }
    }
}

impl From<blkdat_live::Error> for Failure {
    fn from(error: blkdat_live::Error) -> Self {
        use blkdat_live::Error::{Source, Table, Usage};
        match error {
            Source(error) => error.into(),
            Table(error) => error.into(),
            Usage(message) => Self::usage(message),
            _ => Self::new("FollowError", error),
        }
    }
}

impl From<ArrowError> for Failure {
    fn from(error: ArrowError) -> Self {
        match &error {
            ArrowError::ExternalError(cause) if cause.is::<blkdat_atlas::Error>() => {
                blkdat_atlas::Error::from(error).into()
            }
            _ => blkdat_analysis::Error::from(error).into(),
        }
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        Python::attach(|py| failure.exception(py).map_or_else(|error| error, PyErr::from_value))
    }
}

/// For a consumer of the Arrow C stream, which takes only a C string.
impl From<Failure> for ArrowError {
    fn from(Failure { class, message, .. }: Failure) -> Self {
        Self::ExternalError(format!("blkdat.{class}: {}", message.replace('\0', "\\0")).into())
    }
}
