//! The analyses, against generated chains and Bitcoin Core's answers.

mod accounts;
mod address_list;
mod graph;
mod prices;
mod series;
mod verify;
