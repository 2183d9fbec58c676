//! What a page says: its addresses, its language and its locale.

mod charset;
mod html;
mod mentions;

pub(crate) use charset::{decode, is_utf16};
pub(crate) use html::{Document, parse};
pub(crate) use mentions::{Mention, Mentions};
