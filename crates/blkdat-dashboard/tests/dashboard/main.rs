//! Runs real servers on loopback. Every JSON answer is held to the OpenAPI description.

mod description;
mod figures;
mod kit;
mod nodes;
mod requests;
mod stores;
mod updates;
