//! Runs the built command.

mod analyses;
#[cfg(target_os = "linux")]
mod atlas_mishaps;
mod atlas_report;
mod atlas_scan;
mod balances;
mod completions;
mod count;
mod export;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod mishaps;
mod remote;
mod schema;
mod serve;
mod usage;
