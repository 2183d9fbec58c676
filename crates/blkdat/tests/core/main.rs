//! The core's integration tests, in one binary so that they link once.

mod cache;
mod common;
mod damage;
mod hadoopcryptoledger;
mod networks;
mod real_files;
mod records;
mod running_node;
mod scripts;
mod selection;
mod sources;
mod spends;
mod undo_payloads;
mod views;
