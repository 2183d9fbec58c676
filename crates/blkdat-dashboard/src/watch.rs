//! Keeps the store in step with the source's files.

use std::{
    collections::BTreeSet,
    thread,
    time::{Duration, Instant},
};

use blkdat::{Chain, StoreEntry, url_scheme};

use crate::{Error, Result, app::App, events::Event};

/// The longest that a thread takes to notice a cancellation.
pub const TICK: Duration = Duration::from_millis(50);

const LOCAL_INTERVAL: Duration = Duration::from_millis(500);
const REMOTE_INTERVAL: Duration = Duration::from_secs(60);

/// A failed update is tried again after this long even if no file changes.
const RETRY_INTERVAL: Duration = Duration::from_secs(30);

pub struct Watch {
    directories: BTreeSet<String>,
    /// The files as they were before the last update.
    seen: Option<Vec<StoreEntry>>,
    failed_at: Option<Instant>,
}

fn directories(chain: &Chain) -> BTreeSet<String> {
    let parents =
        chain.files().filter_map(|file| file.rsplit_once(['/', std::path::MAIN_SEPARATOR]));
    parents.map(|(directory, _)| directory.into()).collect()
}

impl Watch {
    pub fn new(chain: &Chain) -> Self {
        Self { directories: directories(chain), seen: None, failed_at: None }
    }

    pub fn run(mut self, app: &App) {
        let is_remote = self.directories.iter().any(|path| url_scheme(path).is_some());
        let interval = if is_remote { REMOTE_INTERVAL } else { LOCAL_INTERVAL };
        let mut looked_at = Instant::now();
        while app.source.options.progress.check().is_ok() {
            let has_news = app.live.as_ref().is_some_and(|live| live.take_news());
            if has_news || looked_at.elapsed() >= interval {
                self.look(app, has_news);
                looked_at = Instant::now();
            }
            thread::sleep(TICK);
        }
    }

    /// A directory that cannot be listed counts as empty: opening the source tells what is wrong.
    fn files(&self, app: &App) -> Vec<StoreEntry> {
        let list =
            |directory: &String| app.source.options.store.list(directory).unwrap_or_default();
        let mut files: Vec<_> = self.directories.iter().flat_map(list).collect();
        files.retain(|file| {
            let path = file.path.to_ascii_lowercase();
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
            !file.is_dir && [".dat", ".blk"].iter().any(|kind| name.contains(kind))
        });
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }

    fn look(&mut self, app: &App, has_news: bool) {
        let files = self.files(app);
        let is_due = self.failed_at.is_some_and(|at| at.elapsed() > RETRY_INTERVAL);
        if self.seen.as_ref() == Some(&files) && !has_news && !is_due {
            return;
        }
        // A file without a version can change unseen.
        self.seen = files.iter().all(|file| file.version.is_some()).then_some(files);

        let before = app.store.read().blocks.last().map(|tip| tip.mark);
        let trouble = self.update(app).err().map(|error| error.to_string());
        if app.source.options.progress.check().is_err() {
            return;
        }
        self.failed_at = trouble.is_some().then(Instant::now);
        if let Some(cause) = trouble.as_ref().filter(|_| trouble != *app.trouble.read()) {
            app.notes.add(format_args!("the store cannot be updated: {cause}"));
        }
        *app.trouble.write() = trouble;
        if app.store.read().blocks.last().map(|tip| tip.mark) != before {
            app.publish(Event::NewTip);
        }
    }

    fn update(&mut self, app: &App) -> Result<()> {
        let (mut chain, unplaced) = app.source.open()?;
        self.directories = directories(&chain);
        *app.unplaced_blocks.write() = unplaced;
        if let Some(live) = &app.live {
            chain = live.without_disconnected(&chain);
        }
        app.store.sync(&chain)?;
        let is_behind = app.store.read().blocks.len() < chain.len();
        if is_behind { Err(Error::Unsettled) } else { Ok(()) }
    }
}
