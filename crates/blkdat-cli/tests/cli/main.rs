//! Runs the built command.

mod balances;
mod count;
mod export;
mod remote;
mod schema;
