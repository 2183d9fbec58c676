//! Runs the built command.

mod balances;
mod count;
mod remote;
mod schema;
