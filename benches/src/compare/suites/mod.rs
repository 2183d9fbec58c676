//! One file for each suite.

mod analyses;
mod balances;
mod count;
mod tables;

use crate::suite::Suite;

pub const ALL: &[Suite] = &[count::SUITE, tables::SUITE, balances::SUITE, analyses::SUITE];
