//! Runs the built command.

mod count;
mod remote;
mod schema;
