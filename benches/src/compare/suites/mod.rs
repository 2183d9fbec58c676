//! One file for each suite.

mod analyses;
mod count;
mod tables;

use crate::suite::Suite;

pub const ALL: &[Suite] = &[count::SUITE, tables::SUITE, analyses::SUITE];
