//! The `blkdat` command.

use std::{
    ffi::OsString,
    io::{self, Write},
};

use pyo3::prelude::*;

/// Runs a command line, program name first, and returns its exit code.
#[pyfunction]
pub fn run_command(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| {
        let code = blkdat_cli::run(args);
        // Only a Rust program flushes on exit. The command has reported what it could not write.
        io::stdout().flush().ok();
        code
    })
}
