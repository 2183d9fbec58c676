//! The codes of countries and languages.

/// A country's or a language's code, padded with zeros.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Code([u8; 3]);

impl Code {
    pub fn country(text: &str) -> Option<Self> {
        Self::new(text, 2).map(|code| Self(code.0.map(|letter| letter.to_ascii_uppercase())))
    }

    pub fn language(text: &str) -> Option<Self> {
        Self::new(text, 3).map(|code| Self(code.0.map(|letter| letter.to_ascii_lowercase())))
    }

    fn new(text: &str, longest: usize) -> Option<Self> {
        let is_code = (2..=longest).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_alphabetic());
        let letter = |at| text.as_bytes().get(at).copied().unwrap_or(0);
        is_code.then(|| Self([0, 1, 2].map(letter)))
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("a code is ASCII").trim_end_matches('\0')
    }
}
