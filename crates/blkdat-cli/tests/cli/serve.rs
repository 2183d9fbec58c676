//! The server as a process: killed, interrupted and misused.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::Instant,
};

use blkdat_testkit::{Chain, Layout, testdata};

fn command(source: &Path, cache: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_blkdat"));
    command.arg("serve").arg(source).arg("--cache-dir").arg(cache);
    command
}

struct Server(Child);

impl Server {
    fn start(source: &Path, cache: &Path) -> Self {
        let mut command = command(source, cache);
        command.args(["--port", "0"]).stdout(Stdio::piped()).stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }

    /// Waits until it serves, and gives answers that draw on every part of the store.
    fn answers(&mut self) -> Vec<String> {
        let mut url = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        let address = url.trim().trim_start_matches("http://").trim_end_matches('/');
        assert!(address.starts_with("127.0.0.1:"), "{url}");
        let get = |path: &str| {
            let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
            write!(stream, "GET /api/{path} HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
            stream.read_to_string(&mut answer).unwrap();
            assert!(answer.contains("200 OK"), "{answer}");
            answer.split_once("\r\n\r\n").unwrap().1.to_owned()
        };
        let lists = ["blocks?format=csv", "balances?format=csv", "buckets?width=1", "status"];
        let mut answers = lists.map(get).to_vec();
        let hashes = answers[0].lines().skip(1).map(|line| line.split(',').nth(1).unwrap());
        let blocks: Vec<_> =
            hashes.map(|hash| get(&format!("block/{hash}/transactions"))).collect();
        answers.extend(blocks);
        answers
    }
}

/// With SIGKILL.
impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().unwrap();
    }
}

#[test]
fn any_series_of_killed_servers_ends_in_the_clean_store() {
    let (home, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let (mut chain, cache) = (Chain::sample(1, 20), home.path().join("cache"));
    let mut source = Layout::default().write(home.path().join("blocks"), chain.blocks());
    for round in 0..4 {
        let (start, clean) = (Instant::now(), home.path().join(format!("clean-{round}")));
        let expected = Server::start(source.path(), &clean).answers();
        let duration = start.elapsed();
        // Ever later, so that the kills fall all over the build or the update.
        for tenth in 0..10 {
            let _killed = Server::start(source.path(), &cache);
            thread::sleep(duration.mul_f64((f64::from(tenth) + rng.f64()) / 10.0 * 0.7));
        }
        assert_eq!(Server::start(source.path(), &cache).answers(), expected);

        // The next round takes out what this one has added last, and adds more.
        let mut loser = chain.clone();
        (0..8).for_each(|_| source.append([loser.mine_spends(6)]));
        Server::start(source.path(), &cache).answers();
        (0..12).for_each(|_| source.append([chain.mine_spends(6)]));
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_ends_it_cleanly() {
    let cache = tempfile::tempdir().unwrap();
    let mut server = Server::start(&testdata(), cache.path());
    server.answers();
    // SAFETY: the process is our child, and has not been waited for.
    unsafe { libc::kill(server.0.id() as i32, libc::SIGINT) };
    assert!(server.0.wait().unwrap().success());
}

#[test]
fn wrong_settings_are_refused_before_anything_is_built() {
    let (cache, taken) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    for (flags, code, reason) in [
        (&*format!("--port {port}"), 1, "cannot listen"),
        ("--port 0 --all-blocks", 2, "best chain alone"),
        ("--port 0 --rpc nonsense", 2, "rpc"),
        ("--port 0 --prices absent.csv --currency USD", 1, "absent.csv"),
        ("--port 0 --atlas absent", 1, "index.html"),
    ] {
        let output = command(&testdata(), cache.path()).args(flags.split(' ')).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(code) && notes.contains(reason), "{flags}: {notes}");
        assert!(!notes.contains("building"));
    }
}
