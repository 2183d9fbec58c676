//! One file for each suite.

mod analyses;
mod balances;
mod count;
mod inputs;
mod tables;

use crate::suite::Suite;

pub const ALL: &[Suite] = &[
    count::SUITE,
    tables::SUITE,
    balances::SUITE,
    analyses::SUITE,
    inputs::SOURCES,
    inputs::COLD,
    inputs::GROWTH,
];
