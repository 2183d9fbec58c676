//! Charts, look-ups and a JSON API over a node's block files.

/// The OpenAPI description of the API.
pub const OPENAPI: &str = include_str!("../openapi.json");
