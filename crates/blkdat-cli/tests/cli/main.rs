//! Runs the built command.

mod count;
