//! From a command's result to its message and exit code.

use std::io;

use crate::print::note;

pub const FAILURE: u8 = 1;
const USAGE: u8 = 2;
pub const INTERRUPTED: u8 = 130;

pub fn report(result: anyhow::Result<()>) -> u8 {
    let Err(error) = result else { return 0 };
    // A reader such as `head` has seen enough.
    if error
        .downcast_ref()
        .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    if crate::watch::was_interrupted() {
        note("interrupted");
        return INTERRUPTED;
    }
    note(format_args!("error: {error:#}"));
    if is_usage(&error) { USAGE } else { FAILURE }
}

fn is_usage(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(blkdat::Error::is_usage)
        || error.downcast_ref().is_some_and(blkdat_arrow::Error::is_usage)
        || error.downcast_ref().is_some_and(blkdat_analysis::Error::is_usage)
        || error.downcast_ref().is_some_and(blkdat_atlas::Error::is_usage)
        || error.downcast_ref().is_some_and(blkdat_dashboard::Error::is_usage)
        || error.downcast_ref().is_some_and(blkdat_live::Error::is_usage)
}
