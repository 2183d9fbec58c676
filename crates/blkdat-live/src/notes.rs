//! What a feed has to say besides its events.

use std::{fmt::Display, sync::Arc};

/// Takes remarks for a person, such as that the node is down. By default they are dropped.
#[derive(Clone)]
pub struct Notes(Arc<dyn Fn(&str) + Send + Sync>);

impl Notes {
    /// `take` is called from several threads.
    pub fn new(take: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(take))
    }

    /// Passes a remark on.
    pub fn add(&self, note: impl Display) {
        (self.0)(&note.to_string());
    }
}

impl Default for Notes {
    fn default() -> Self {
        Self::new(|_| {})
    }
}
