//! A plain web server. It cannot list, so directories are found by asking for a node's file names.

use std::{
    collections::HashSet,
    io,
    sync::{Arc, Mutex, OnceLock},
};

use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use blkdat::StoreEntry;
use futures_util::future::try_join_all;
use object_store::{
    Attribute, Error, GetOptions, HeaderMap, HeaderValue, ObjectStoreExt, http::HttpBuilder,
    path::Path,
};
use percent_encoding::percent_decode_str;

use super::{
    Backend, Purpose, Reader, Writer,
    clouds::{client_options, known, retries},
    directory_entry,
    failure::{Secrets, broke_off, status},
    objects::{Objects, file_entry},
};
use crate::{
    address::{Access, Address, invalid},
    runtime::lock,
    settings::Settings,
};

const ENDINGS: [&str; 4] = [".dat", ".dat.gz", ".dat.zst", ".dat.bz2"];

/// A directory ends after this many absent numbers. A shorter hole is seen, and reported as a loss.
const LOOK_AHEAD: u32 = 4;
const MOST_PROBES_AT_ONCE: u32 = 32;
const MOST_FILES: u32 = 100_000;

/// A name that shows how a server answers for what it does not have.
const ABSENT: &str = "blkdat-absent.dat";

pub(super) struct Web {
    objects: Objects,
    /// The paths that were found to be directories. The neighbours of a single file are cheaper
    /// to ask for by name than to list.
    directories: Mutex<HashSet<String>>,
    /// The first file that was found.
    served: OnceLock<Address>,
}

impl Web {
    pub fn new(root: &str, access: &Access, settings: &Settings) -> io::Result<Self> {
        let basic = |login: &String| {
            format!("Basic {}", STANDARD.encode(Vec::from_iter(percent_decode_str(login))))
        };
        let login = access.login.as_ref().map(basic);
        let authorization = login.or_else(|| settings.get_or_env("http_authorization"));
        let query = access.query.clone().or_else(|| settings.get_or_env("http_query"));

        let mut headers = HeaderMap::new();
        if let Some(text) = &authorization {
            let mut value = HeaderValue::from_str(text).map_err(|_| {
                invalid("http_authorization has a character that no header may have")
            })?;
            value.set_sensitive(true);
            headers.insert("authorization", value);
        }
        let options = client_options(Purpose::Read, settings)
            .with_default_headers(headers)
            .with_allow_http(root.starts_with("http://"));
        let url = query.as_ref().map_or(root.into(), |query| format!("{root}/?{query}"));
        let mut builder = HttpBuilder::new()
            .with_url(url)
            .with_client_options(options)
            .with_retry(retries(settings));
        for (key, value) in known(&settings.given) {
            builder = builder.with_config(key, value);
        }

        let carried = authorization.into_iter().chain(query).map(|value| ("secret".into(), value));
        let secrets =
            Secrets::among(&Vec::from_iter(carried.chain(settings.given.iter().cloned())));
        let store = Arc::new(builder.build().map_err(|error| secrets.explain(&error))?);
        let objects = Objects { store, secrets };
        Ok(Self { objects, directories: Mutex::default(), served: OnceLock::new() })
    }

    /// Asks for the first byte: a signed URL allows no HEAD, and this shows that ranges work.
    async fn request(&self, address: &Address) -> io::Result<Option<StoreEntry>> {
        let (store, path) = (&self.objects.store, path_of(address)?);
        let explain = |error| self.objects.secrets.explain(&error);
        let first_byte = || store.get_opts(&path, GetOptions::new().with_range(Some(0..1)));
        let mut answer = first_byte().await;
        // The client does not retry when it is a "not found" page that breaks off.
        if answer.as_ref().is_err_and(broke_off) {
            answer = first_byte().await;
        }
        let (response, no_ranges) = match answer {
            Ok(response) => (response, None),
            Err(Error::NotFound { .. }) => return Ok(None),
            // An empty file and a generated page have no ranges even on a good server.
            Err(error)
                if matches!(error, Error::NotSupported { .. }) || status(&error) == Some(416) =>
            {
                match store.get(&path).await {
                    Ok(response) => (response, Some(error)),
                    Err(_) => return Err(explain(error)),
                }
            }
            Err(error) => return Err(explain(error)),
        };
        // An index page, or a "not found" page that is sent as a success.
        let kind = response.attributes.get(&Attribute::ContentType);
        if kind.is_some_and(|kind| kind.starts_with("text/html")) {
            return Ok(None);
        }
        if let Some(error) = no_ranges.filter(|_| response.meta.size > 0) {
            return Err(explain(error));
        }
        let entry = file_entry(address, &response.meta);
        // Only a connection whose response was read to its end is used again.
        response.bytes().await.ok();
        self.served.get_or_init(|| address.clone());
        Ok(Some(entry))
    }

    /// Buckets and signed URLs answer "forbidden" for what is absent. That is believed of a server
    /// that answers so for a name it cannot have, and still serves what it has served before.
    async fn file(&self, address: &Address) -> io::Result<Option<StoreEntry>> {
        let found = self.request(address).await;
        let Some(served) = self.served.get().filter(|_| is_refusal(&found)) else { return found };
        let is_absent = is_refusal(&self.request(&address.parent().child(ABSENT)).await)
            && self.request(served).await?.is_some();
        if is_absent { Ok(None) } else { found }
    }

    /// The file of this stem, plain or compressed.
    async fn stored(&self, directory: &Address, stem: &str) -> io::Result<Option<StoreEntry>> {
        let mut refusal = Ok(None);
        for ending in ENDINGS {
            match self.file(&directory.child(&format!("{stem}{ending}"))).await {
                Ok(None) => {}
                found if is_refusal(&found) && self.served.get().is_none() => refusal = found,
                found => return found,
            }
        }
        refusal
    }

    /// The block file of a number, and its undo file.
    async fn numbered(&self, directory: &Address, number: u32) -> io::Result<Vec<StoreEntry>> {
        let Some(blocks) = self.stored(directory, &format!("blk{number:05}")).await? else {
            return Ok(Vec::new());
        };
        let undo = self.stored(directory, &format!("rev{number:05}")).await?;
        Ok([blocks].into_iter().chain(undo).collect())
    }
}

#[async_trait]
impl Backend for Web {
    async fn entry(&self, address: &Address) -> io::Result<Option<StoreEntry>> {
        let name = address.name().to_ascii_lowercase();
        if address.path.contains(['*', '[']) {
            return Ok(None);
        }
        if name.ends_with(".blk") || ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            return self.file(address).await;
        }
        let mut refusal = Ok(None);
        for place in [address.clone(), address.child("blocks")] {
            let is_known = lock(&self.directories).contains(&place.path);
            if !is_known {
                match self.stored(&place, "blk00000").await {
                    Ok(Some(_)) => {}
                    Ok(None) => continue,
                    found if is_refusal(&found) => {
                        refusal = found;
                        continue;
                    }
                    failure => return failure,
                }
            }
            lock(&self.directories).extend([place.path, address.path.clone()]);
            return Ok(Some(directory_entry(address)));
        }
        // A block file may have any name when it is named outright.
        match self.file(address).await {
            Ok(None) => refusal,
            found => found,
        }
    }

    async fn list(&self, directory: &Address) -> io::Result<Vec<StoreEntry>> {
        if !lock(&self.directories).contains(&directory.path) {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "a web server cannot list"));
        }
        let mut entries = Vec::from_iter(self.file(&directory.child("xor.dat")).await?);
        let (mut next, mut end) = (0, 0);
        while next < end + LOOK_AHEAD {
            if next > MOST_FILES {
                return Err(io::Error::other("the server seems to have a file of every name"));
            }
            let numbers = next..(end + LOOK_AHEAD).max(next + (next / 4).min(MOST_PROBES_AT_ONCE));
            next = numbers.end;
            let probes = numbers.clone().map(|number| self.numbered(directory, number));
            for (number, files) in numbers.zip(try_join_all(probes).await?) {
                end = if files.is_empty() { end } else { number + 1 };
                entries.extend(files);
            }
        }
        Ok(entries)
    }

    fn open(&self, file: &Address) -> io::Result<Box<dyn Reader>> {
        Ok(self.objects.reader(path_of(file)?))
    }

    async fn create(&self, _: &Address) -> io::Result<Box<dyn Writer>> {
        Err(read_only())
    }

    async fn remove(&self, _: &Address) -> io::Result<()> {
        Err(read_only())
    }
}

fn is_refusal<T>(result: &io::Result<T>) -> bool {
    result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
}

fn path_of(address: &Address) -> io::Result<Path> {
    Path::from_url_path(&address.path).map_err(|_| invalid("the URL's path is not a file's name"))
}

fn read_only() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "a web server can only be read")
}
