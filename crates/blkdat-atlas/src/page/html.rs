//! Reads a page's markup once, for all that a scan wants of it.

use std::borrow::Cow;

use html5gum::{
    Span, Tokenizer,
    emitters::callback::{CallbackEmitter, CallbackEvent},
};

use super::{Mention, Mentions, mentions::surround};
use crate::{
    Method,
    find::{for_each_address, is_inline},
};

/// Stands for an inline tag in the text: a word may end there, or run on.
const JOINT: char = '\u{200b}';

#[derive(Default)]
pub(crate) struct Document {
    /// What a reader sees.
    pub text: String,
    pub mentions: Mentions,
    /// The page's own language tags, the most trusted first.
    pub locales: Vec<String>,
    /// The target of `<base>`.
    pub base: Option<String>,
    /// The values of attributes that the caller wanted.
    pub references: Vec<String>,
}

impl Document {
    /// A page without markup.
    pub fn plain(text: Cow<'_, str>) -> Self {
        let mut mentions = Mentions::default();
        mentions.search(&text);
        Self { text: text.into_owned(), mentions, ..Self::default() }
    }
}

pub(crate) fn parse(html: &str, is_wanted: impl Fn(&[u8]) -> bool) -> Document {
    let mut reader = Reader::default();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        reader.take(event, &is_wanted);
        None::<!>
    });
    emitter.naively_switch_states(true);
    let Ok(()) = Tokenizer::new_with_emitter(html, emitter).finish();
    reader.finish()
}

#[derive(Default)]
struct Reader {
    document: Document,
    tag: Vec<u8>,
    attribute: Vec<u8>,
    is_in_code: bool,
    /// Where in the text the open link starts.
    link_start: Option<usize>,
    /// Each `bitcoin:` URI that is a link's target, and where in the text the link is.
    targets: Vec<(String, usize)>,
    /// Where in the text there is a link whose own text is a `bitcoin:` URI.
    labels: Vec<(usize, usize)>,
    /// From attributes, scripts and comments.
    unseen: Mentions,
    meta_names_locale: bool,
    meta_content: String,
}

impl Reader {
    fn take(&mut self, event: CallbackEvent<'_>, is_wanted: impl Fn(&[u8]) -> bool) {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                name.clone_into(&mut self.tag);
                self.is_in_code = matches!(name, b"script" | b"style" | b"noscript" | b"iframe");
                self.mark_tag(name);
                if name == b"a" {
                    self.link_start = Some(self.document.text.len());
                }
            }
            CallbackEvent::AttributeName { name } => name.clone_into(&mut self.attribute),
            CallbackEvent::AttributeValue { value } => {
                let text = String::from_utf8_lossy(value);
                if is_wanted(value) {
                    self.document.references.push(text.to_string());
                }
                self.take_attribute(&text);
            }
            CallbackEvent::CloseStartTag { .. } => {
                if std::mem::take(&mut self.meta_names_locale) {
                    self.document.locales.push(self.meta_content.clone());
                }
                self.meta_content.clear();
            }
            CallbackEvent::EndTag { name } => {
                let text = &self.document.text;
                let start = self.link_start.take_if(|_| name == b"a");
                let start = start.filter(|&start| is_bitcoin_uri(&text[start..]));
                self.labels.extend(start.map(|start| (start, text.len())));
                self.is_in_code = false;
                self.mark_tag(name);
            }
            CallbackEvent::String { value } if !self.is_in_code => {
                self.document.text += &String::from_utf8_lossy(value);
            }
            CallbackEvent::String { value }
            | CallbackEvent::Comment { value }
            | CallbackEvent::ProcessingInstruction { data: value, .. } => {
                self.unseen.search(&String::from_utf8_lossy(value));
            }
            CallbackEvent::Doctype { .. } | CallbackEvent::Error(_) => {}
        }
    }

    fn mark_tag(&mut self, name: &[u8]) {
        let (text, mark) = (&mut self.document.text, if is_inline(name) { JOINT } else { '\n' });
        if !text.ends_with([mark, '\n']) {
            text.push(mark);
        }
    }

    fn take_attribute(&mut self, value: &str) {
        let document = &mut self.document;
        match (&self.tag[..], &self.attribute[..]) {
            (_, b"href") if is_bitcoin_uri(value) => {
                return self.targets.push((value.into(), document.text.len()));
            }
            (b"html", b"lang" | b"xml:lang") => document.locales.push(value.into()),
            (b"base", b"href") if document.base.is_none() => document.base = Some(value.into()),
            (b"meta", b"content") => value.clone_into(&mut self.meta_content),
            (b"meta", b"property" | b"http-equiv") => {
                let names = ["og:locale", "content-language"];
                self.meta_names_locale |= names.iter().any(|name| value.eq_ignore_ascii_case(name));
            }
            _ => {}
        }
        if value.len() >= crate::find::SHORTEST {
            self.unseen.search(value);
        }
    }

    /// What a reader sees is added first, as it makes the better context.
    fn finish(self) -> Document {
        let mut document = self.document;
        let (text, mentions) = (&document.text, &mut document.mentions);
        mentions.search(text);
        let targets = self.targets.iter().map(|(uri, at)| (&uri[..], *at, *at));
        let labels = self.labels.iter().map(|&(start, end)| (&text[start..end], start, end));
        for (uri, start, end) in targets.chain(labels) {
            let spaced = format!(" {uri} ");
            for_each_address(uri, |address, _| {
                let context = surround(&text[..start], &spaced, &text[end..]);
                mentions.add(Mention::new(address, Method::Link, context));
            });
        }
        self.unseen.list.into_iter().for_each(|mention| mentions.add(mention));
        document
    }
}

fn is_bitcoin_uri(text: &str) -> bool {
    let start = text.trim_start_matches([' ', '\t', '\r', '\n', JOINT]).as_bytes().get(..8);
    start.is_some_and(|start| start.eq_ignore_ascii_case(b"bitcoin:"))
}
