//! Scans one file, in parts if threads would otherwise be idle.

use std::sync::atomic::Ordering::Relaxed;

use blkdat::StoreFile;
use rayon::prelude::*;

use super::{Scanner, codes::Codes, findings::Findings};
use crate::{
    Error, Result,
    warc::{Records, Start, Stored},
};

#[derive(Default)]
struct Part {
    findings: Findings,
    /// The offsets of its first record and of the one after its last.
    began: Option<u64>,
    stopped: Option<u64>,
    failure: Option<Error>,
}

/// One reading of a file.
#[derive(Clone, Copy)]
struct Pass<'a> {
    scanner: &'a Scanner,
    path: &'a str,
    file: &'a dyn StoreFile,
    codes: Option<&'a Codes>,
}

impl Scanner {
    /// What a file has, and the error that ended it early, if one did.
    pub(super) fn scan_file(&self, path: &str, file: &dyn StoreFile) -> (Findings, Option<Error>) {
        let pass = Pass { scanner: self, path, file, codes: None };
        let Part { mut findings, mut failure, .. } = pass.read_file();
        // A page may come before its image. Remembering every page's images would mean parsing
        // them all, so the rare file that has a code is read again.
        let goes_on = failure.as_ref().is_none_or(|failure| self.tolerates(failure));
        if let Some(codes) = Codes::new(&findings.codes).filter(|_| goes_on) {
            let again = Pass { codes: Some(&codes), ..pass }.read_file();
            findings.codes.retain(|image| !codes.is_shown(image));
            findings.summary.parsed_pages = again.findings.summary.parsed_pages;
            (findings.pages, failure) = (again.findings.pages, again.failure);
        }
        let pages = findings.pages.iter().chain(&findings.codes);
        findings.summary.hits = pages.map(|page| page.mentions.len() as u64).sum();
        (findings, failure)
    }
}

impl Pass<'_> {
    /// Each part but the first guesses where its first record is. The guess is used only if the
    /// part before it stopped just there, so that a WARC file inside a payload misleads nobody.
    fn read_file(self) -> Part {
        let size = self.file.size();
        let step = self.scanner.scan.options.split_size.max(size / 1024).max(1);
        if !self.scanner.splits_files || size <= step {
            return self.read(Start::At(0), u64::MAX);
        }
        // Parts of equal size, in a number that keeps every thread busy to the end.
        let count = size.div_ceil(step).next_multiple_of(rayon::current_num_threads() as u64);
        let step = size.div_ceil(count);
        let end_of = |part: u64| if part + 1 == count { u64::MAX } else { (part + 1) * step };
        let start_of = |part| if part == 0 { Start::At(0) } else { Start::After(part * step) };
        let guess = |part| self.read(start_of(part), end_of(part));
        let mut guesses = (0..count).into_par_iter().map(guess).collect::<Vec<_>>().into_iter();

        let mut whole = guesses.next().unwrap_or_default();
        for (guess, end) in guesses.zip((1..).map(end_of)) {
            let next = whole.stopped.filter(|&next| next < end && whole.failure.is_none());
            let Some(next) = next else { continue };
            let part =
                if guess.began == Some(next) { guess } else { self.read(Start::At(next), end) };
            whole.findings.append(part.findings);
            (whole.stopped, whole.failure) = (part.stopped, part.failure);
        }
        whole
    }

    fn read(self, start: Start, until: u64) -> Part {
        let mut part = Part::default();
        part.failure = self.read_into(&mut part, start, until).err();
        part
    }

    fn read_into(self, part: &mut Part, start: Start, until: u64) -> Result<()> {
        let Self { scanner, path, file, codes } = self;
        let options = &scanner.scan.options;
        let watcher = |bytes| match scanner.is_abandoned.load(Relaxed) {
            true => Err(blkdat::Error::Cancelled),
            false => options.progress.advance(if codes.is_none() { bytes } else { 0 }),
        };
        let buffer_size = options.buffer_size.unwrap_or(file.read_sizes().buffer);
        let stored = Stored::new(file, path, buffer_size, &watcher);
        let mut records = Records::open(stored, start, until, scanner.scan.max_record_size)?;
        let mut search_all = || {
            while let Some(record) = records.next(&mut part.findings.summary)? {
                watcher(0)?;
                if let Start::At(0) = start {
                    scanner.check_kind(path, &record, &part.findings.summary)?;
                }
                scanner.search(&record, codes, &mut part.findings);
            }
            Ok(())
        };
        let result = search_all();
        (part.began, part.stopped) = (records.began, records.stopped);
        result
    }
}
