//! The scan.

mod addresses;
mod codes;
mod countries;
mod files;
mod kit;
mod records;
mod samples;
