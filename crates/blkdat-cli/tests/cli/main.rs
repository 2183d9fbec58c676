//! Runs the built command.

mod analyses;
mod balances;
mod count;
mod export;
mod remote;
mod schema;
