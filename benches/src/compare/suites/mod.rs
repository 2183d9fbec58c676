//! One file for each suite.

mod analyses;
mod count;

use crate::suite::Suite;

pub const ALL: &[Suite] = &[count::SUITE, analyses::SUITE];
