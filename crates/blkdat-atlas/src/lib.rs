//! Finds Bitcoin addresses in web crawls, and maps their coins by country and language.

mod country_source;
mod error;
pub mod hits;

pub use country_source::CountrySource;
pub use error::{Error, Result};
pub use hits::{Hit, Method};
