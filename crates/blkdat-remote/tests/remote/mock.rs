//! A web server on loopback that can misbehave, and that lists as S3, Google and Azure do.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    sync::{Arc, Mutex},
    thread,
};

use url::Url;

use crate::support::files_in;

const DATE: &str = "Thu, 01 Jan 2026 00:00:00 GMT";

#[derive(Debug, Clone)]
pub struct Request {
    /// How many came before.
    pub number: usize,
    pub url: Url,
    pub headers: HashMap<String, String>,
}

pub enum Reply {
    Serve,
    /// As `Serve`, with this status for what is absent.
    AbsentAs(u16),
    IgnoreRange,
    /// Closes the connection in the middle of the body.
    BreakOff,
    HangUp,
    Silence,
    Page(u16, String),
}

pub type Files = BTreeMap<String, Vec<u8>>;

/// Serves a copy of a directory as `/data`, until the process ends.
#[derive(Clone)]
pub struct Mock {
    pub origin: String,
    pub files: Arc<Mutex<Files>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    pub fn serving(directory: &Path) -> Self {
        Self::new(directory, |_| Reply::Serve)
    }

    pub fn new(directory: &Path, rule: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            files: Arc::new(Mutex::new(files_in(directory).into_iter().collect())),
            requests: Arc::default(),
        };
        let (server, rule) = (mock.clone(), Arc::new(rule));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (server, rule) = (server.clone(), rule.clone());
                thread::spawn(move || server.converse(stream, &*rule));
            }
        });
        mock
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/data/{path}", self.origin)
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    /// Settings that make this server the bucket `s3://data`.
    pub fn as_s3(&self) -> Vec<(&'static str, String)> {
        vec![
            ("endpoint", self.origin.clone()),
            ("access_key_id", "hush-id".into()),
            ("secret_access_key", "hush-key".into()),
            ("session_token", "hush-token".into()),
        ]
    }

    fn converse(&self, mut stream: TcpStream, rule: &dyn Fn(&Request) -> Reply) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut lines = BufReader::new(stream.try_clone()?).lines().map_while(Result::ok);
        while let Some(first) = lines.next() {
            let target = first.split(' ').nth(1).unwrap();
            let headers = lines.by_ref().map_while(|line| {
                line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()))
            });
            let (headers, url) = (headers.collect(), format!("{}{target}", self.origin));
            let mut requests = self.requests.lock().unwrap();
            let (number, is_head) = (requests.len(), first.starts_with("HEAD"));
            let request = Request { number, url: url.parse().unwrap(), headers };
            requests.push(request.clone());
            drop(requests);

            let reply = rule(&request);
            let (status, headers, body) = match &reply {
                Reply::HangUp => break,
                Reply::Silence => continue,
                Reply::Page(status, text) => page(*status, text),
                _ => self.answer(&request, &reply),
            };
            let length = body.len();
            write!(stream, "HTTP/1.1 {status} X\r\n{headers}content-length: {length}\r\n\r\n")?;
            if matches!(reply, Reply::BreakOff) {
                return stream.write_all(&body[..length / 2]);
            }
            stream.write_all(if is_head { &[] } else { &body })?;
        }
        Ok(())
    }

    fn answer(&self, request: &Request, reply: &Reply) -> (u16, String, Vec<u8>) {
        let files = self.files.lock().unwrap();
        let query: HashMap<_, _> = request.url.query_pairs().into_owned().collect();
        if query.contains_key("list-type") || query.contains_key("comp") {
            return (200, String::new(), listing(&files, &query).into());
        }
        let path = percent_encoding::percent_decode_str(request.url.path()).decode_utf8_lossy();
        let Some(bytes) = path.strip_prefix("/data/").and_then(|name| files.get(name)) else {
            return page(if let Reply::AbsentAs(status) = reply { *status } else { 404 }, "absent");
        };
        let size = bytes.len();
        let headers = format!("etag: \"{}\"\r\nlast-modified: {DATE}\r\n", tag(bytes));
        let range = request.headers.get("range").filter(|_| !matches!(reply, Reply::IgnoreRange));
        let Some(range) = range else { return (200, headers, bytes.clone()) };
        let (first, last) = range.strip_prefix("bytes=").unwrap().split_once('-').unwrap();
        let (first, last): (usize, usize) = (first.parse().unwrap(), last.parse().unwrap());
        if first >= size {
            return page(416, "");
        }
        let last = last.min(size - 1);
        let headers = format!("{headers}content-range: bytes {first}-{last}/{size}\r\n");
        (206, headers, bytes[first..=last].into())
    }
}

fn page(status: u16, text: &str) -> (u16, String, Vec<u8>) {
    (status, "content-type: text/html\r\n".into(), text.into())
}

fn tag(bytes: &[u8]) -> String {
    format!("{}-{:x?}", bytes.len(), &bytes[..bytes.len().min(16)]).replace([' ', ','], "")
}

fn listing(files: &Files, query: &HashMap<String, String>) -> String {
    let (prefix, is_azure) = (query.get("prefix").map_or("", |p| p), query.contains_key("comp"));
    let mut items = BTreeSet::new();
    for (name, bytes) in files.iter().filter(|(name, _)| name.starts_with(prefix)) {
        let (size, tag) = (bytes.len(), tag(bytes));
        let slash = name[prefix.len()..].find('/').filter(|_| query.contains_key("delimiter"));
        items.insert(match (slash.map(|at| &name[..=prefix.len() + at]), is_azure) {
            (Some(name), true) => format!("<BlobPrefix><Name>{name}</Name></BlobPrefix>"),
            (Some(name), false) => {
                format!("<CommonPrefixes><Prefix>{name}</Prefix></CommonPrefixes>")
            }
            (None, true) => format!(
                "<Blob><Name>{name}</Name><Properties><Last-Modified>{DATE}</Last-Modified>\
                 <Etag>{tag}</Etag><Content-Length>{size}</Content-Length>\
                 <Content-Type>application/octet-stream</Content-Type></Properties></Blob>"
            ),
            (None, false) => format!(
                "<Contents><Key>{name}</Key><Size>{size}</Size><ETag>\"{tag}\"</ETag>\
                 <LastModified>2026-01-01T00:00:00.000Z</LastModified></Contents>"
            ),
        });
    }
    let items = String::from_iter(items);
    match is_azure {
        true => format!("<EnumerationResults><Blobs>{items}</Blobs></EnumerationResults>"),
        false => format!("<ListBucketResult>{items}</ListBucketResult>"),
    }
}
