//! Runs the built command.

mod analyses;
mod atlas_report;
mod atlas_scan;
mod balances;
mod count;
mod export;
mod remote;
mod schema;
mod serve;
