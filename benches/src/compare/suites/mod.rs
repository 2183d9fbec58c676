//! One file for each suite.

mod count;

use crate::suite::Suite;

pub const ALL: &[Suite] = &[count::SUITE];
