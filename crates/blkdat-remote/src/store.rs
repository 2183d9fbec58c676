//! The store that routes each path to the client for its URL.

use std::{
    collections::HashMap,
    fmt, io,
    sync::{Arc, Mutex},
};

use blkdat::{LocalStore, Progress, Store, StoreEntry, StoreFile, Upload};

use crate::{
    SettingError,
    address::{Access, Address, invalid},
    backend::{self, Backend, Purpose},
    file::RemoteFile,
    runtime::{PerProcess, lock, wait},
    settings::Settings,
    upload::RemoteUpload,
};

/// A [`Store`] for URLs and local paths alike. Clones share their connections.
///
/// Nothing is contacted, and no credential is looked for, until a URL is used.
///
/// ```
/// use blkdat::Store;
/// use blkdat_remote::RemoteStore;
///
/// // The store keeps a login to itself, so that no message or saved plan can have it.
/// let resolved = RemoteStore::from_env().resolve("https://me:secret@example.org/blocks/")?;
/// assert_eq!(resolved, "https://example.org/blocks");
///
/// let misspelt = RemoteStore::new([("regoin", "eu-central-1")]).unwrap_err();
/// assert!(misspelt.to_string().contains("did you mean region?"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct RemoteStore {
    shared: Arc<Shared>,
    pub(crate) progress: Progress,
}

type Clients = HashMap<(String, Access, Purpose), Arc<dyn Backend>>;

struct Shared {
    settings: Settings,
    /// What was taken out of the URLs that were resolved.
    access: Mutex<Vec<(Address, Access)>>,
    clients: PerProcess<Mutex<Clients>>,
}

impl RemoteStore {
    /// A store with settings such as `endpoint` and `region`, which go before the usual
    /// environment variables. An unknown name is an error.
    pub fn new(
        settings: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self, SettingError> {
        let settings = settings.into_iter();
        let settings = settings.map(|(name, value)| (name.as_ref().into(), value.as_ref().into()));
        let settings = Settings::new(settings)?;
        let shared = Shared { settings, access: Mutex::default(), clients: PerProcess::new() };
        Ok(Self { shared: Arc::new(shared), progress: Progress::default() })
    }

    /// A store with the settings of the environment alone.
    pub fn from_env() -> Self {
        Self::new([("", ""); 0]).expect("the defaults are valid")
    }

    /// Stops waiting for servers as soon as this job is cancelled.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Must be called inside [`wait`], whose runtime the client will use.
    pub(crate) fn client(
        &self,
        address: &Address,
        purpose: Purpose,
    ) -> io::Result<Arc<dyn Backend>> {
        let key = (address.root.clone(), self.access_to(address), purpose);
        let clients = self.shared.clients.get_or_make(|| Ok(Mutex::default()))?;
        let mut clients = lock(&clients);
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let client = backend::connect(address, &key.1, purpose, &self.shared.settings)?;
        Ok(clients.entry(key).or_insert(client).clone())
    }

    /// A URL's login and query serve the URL itself, what lies below it, and its neighbours.
    fn access_to(&self, address: &Address) -> Access {
        let is_within = |place: &Address| {
            let rest = address.path.strip_prefix(&place.path);
            place.path.is_empty()
                || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let known = lock(&self.shared.access);
        let near = known
            .iter()
            .filter(|(place, _)| place.root == address.root && is_within(&place.parent()));
        let nearest = near.max_by_key(|(place, _)| (is_within(place), place.path.len()));
        nearest.map(|(_, access)| access.clone()).unwrap_or_default()
    }

    fn remember(&self, address: &Address, access: Access) -> io::Result<()> {
        let mut known = lock(&self.shared.access);
        match known.iter_mut().find(|(place, _)| place == address) {
            // They may be different files, of which only one would be read.
            Some((_, earlier)) if earlier.query != access.query => Err(invalid(format!(
                "{address} is named with two different queries, and a file is known by its path"
            ))),
            Some((_, earlier)) => {
                *earlier = access;
                Ok(())
            }
            None => {
                known.push((address.clone(), access));
                Ok(())
            }
        }
    }
}

impl Store for RemoteStore {
    fn resolve(&self, path: &str) -> io::Result<String> {
        let Some((address, access)) = Address::parse(path)? else {
            return LocalStore.resolve(path);
        };
        if access != Access::default() {
            self.remember(&address, access)?;
        }
        Ok(address.to_string())
    }

    fn entry(&self, path: &str) -> io::Result<Option<StoreEntry>> {
        let Some((address, _)) = Address::parse(path)? else { return LocalStore.entry(path) };
        wait(&self.progress, async { self.client(&address, Purpose::Read)?.entry(&address).await })
    }

    fn list(&self, directory: &str) -> io::Result<Vec<StoreEntry>> {
        let Some((address, _)) = Address::parse(directory)? else {
            return LocalStore.list(directory);
        };
        wait(&self.progress, async { self.client(&address, Purpose::Read)?.list(&address).await })
    }

    fn open(&self, entry: &StoreEntry) -> io::Result<Box<dyn StoreFile>> {
        let Some((address, _)) = Address::parse(&entry.path)? else {
            return LocalStore.open(entry);
        };
        Ok(Box::new(RemoteFile::new(self.clone(), address, entry.size)))
    }

    fn create(&self, url: &str) -> io::Result<Box<dyn Upload>> {
        let address = remote(url)?;
        let writer = wait(&self.progress, async {
            self.client(&address, Purpose::Write)?.create(&address).await
        })?;
        Ok(Box::new(RemoteUpload::new(writer, self.progress.clone())))
    }

    fn remove(&self, url: &str) -> io::Result<()> {
        let address = remote(url)?;
        wait(&Progress::default(), async {
            self.client(&address, Purpose::Read)?.remove(&address).await
        })
    }
}

impl fmt::Debug for RemoteStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.shared.settings.given.iter().map(|(name, _)| name).collect();
        f.debug_struct("RemoteStore").field("settings", &names).finish_non_exhaustive()
    }
}

fn remote(url: &str) -> io::Result<Address> {
    Address::parse(url)?.map(|(address, _)| address).ok_or_else(|| invalid("not a URL"))
}
