//! Listening, and what every response has in common.

mod hosts;
mod pages;

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    sync::Arc,
    thread,
};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use blkdat::Chain;
use tokio::{runtime, task::spawn_blocking, time::sleep};

use crate::{
    Error, Result,
    api::{self, Failure},
    app::App,
    watch::{TICK, Watch},
};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Unless a response has its own.
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-cache"),
    ("content-type", "application/json"),
];

/// Requests wait for the disk, so more of them than cores can make progress.
const READERS_PER_CORE: usize = 2;

/// A dashboard whose store is ready and whose port is taken.
pub struct Server {
    pub(crate) app: Arc<App>,
    listener: TcpListener,
    address: SocketAddr,
    watch: Watch,
}

impl Server {
    pub(crate) fn new(app: App, listener: TcpListener, address: SocketAddr, chain: &Chain) -> Self {
        #[cfg(target_os = "linux")]
        reserve_descriptors(&listener);
        Self { app: Arc::new(app), listener, address, watch: Watch::new(chain) }
    }

    /// Where a browser on this machine finds it.
    pub fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            let (v4, v6) = (Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into());
            address.set_ip(if address.is_ipv4() { v4 } else { v6 });
        }
        format!("http://{address}/")
    }

    /// Answers requests and takes in new blocks, until the progress handle is cancelled.
    pub fn run(self) -> Result<()> {
        let Self { app, listener, address, watch } = self;
        let options = &app.source.options;
        let serve = || {
            let runtime = runtime::Builder::new_multi_thread()
                .worker_threads(options.thread_count().div_ceil(4))
                .max_blocking_threads(READERS_PER_CORE * options.thread_count())
                .enable_all()
                .build()?;
            listener.set_nonblocking(true)?;
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener)?;
                let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
                let router = Router::new().fallback(respond).with_state(app.clone());
                tokio::spawn(axum::serve(listener, router).into_future());
                while options.progress.check().is_ok() {
                    sleep(TICK).await;
                }
                Ok(())
            })
        };
        thread::scope(|scope| {
            scope.spawn(|| watch.run(&app));
            if let Some(live) = &app.live {
                scope.spawn(|| live.run(&app));
            }
            let served = serve();
            options.progress.cancel();
            served.map_err(|cause| Error::Listen { address, cause })
        })
    }
}

/// Each time that Linux doubles a process's table of descriptors, every thread that accepts a
/// connection or opens a file waits for all cores. So the table is grown before the first request.
#[cfg(target_os = "linux")]
fn reserve_descriptors(any: &TcpListener) {
    /// The last that the usual limit allows.
    const HIGHEST: i32 = 1023;
    // Under a lower limit, the table grows as it is needed.
    drop(rustix::io::fcntl_dupfd_cloexec(any, HIGHEST));
}

async fn respond(State(app): State<Arc<App>>, request: Request) -> Response {
    let mut response = route(app, request).await.unwrap_or_else(IntoResponse::into_response);
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn route(app: Arc<App>, request: Request) -> Result<Response, Failure> {
    let (request, _) = request.into_parts();
    let host = request.headers.get(header::HOST).and_then(|host| host.to_str().ok());
    if !host.is_some_and(|host| hosts::is_allowed(host, &app.allowed_hosts)) {
        let reason =
            "this server does not answer to that Host header; add the name with --allow-host";
        return Err(Failure(StatusCode::FORBIDDEN, reason.into()));
    }
    if !matches!(request.method, Method::GET | Method::HEAD) {
        let failure =
            Failure(StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are served".into());
        return Ok(([(header::ALLOW, "GET, HEAD")], failure).into_response());
    }
    let answer = move || match request.uri.path().strip_prefix("/api/") {
        Some(path) => api::answer(&app, path, request.uri.query().unwrap_or_default()),
        None => pages::answer(&app, request.uri.path(), &request.headers),
    };
    spawn_blocking(answer).await.map_err(Failure::internal)?
}
