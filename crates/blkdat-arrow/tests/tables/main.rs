//! The tables, against Bitcoin Core's answers and against the test kit.

mod batches;
mod file;
mod kit;
mod networks;
mod nodes;
mod projections;
mod rows;
