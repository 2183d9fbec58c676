//! The core's integration tests, in one binary so that they link once.

mod scripts;
mod undo_payloads;
mod views;
