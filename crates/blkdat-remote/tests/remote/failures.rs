//! Servers that are flaky, silent or gone.

use std::{
    collections::HashSet,
    net::TcpListener,
    sync::{Arc, Mutex},
};

use blkdat::{Error, Progress};
use blkdat_testkit::testdata;

use crate::{
    mock::{Mock, Reply},
    support::{Client, assert_says},
};

fn impatient(settings: Vec<(&'static str, String)>) -> Client {
    let limits = [("max_retries", "1".into()), ("read_timeout", "200ms".into())];
    Client::new(&[&settings[..], &limits].concat())
}

#[test]
fn a_flaky_server_gives_the_right_blocks() {
    let failed = Mutex::new(HashSet::new());
    let mock = Mock::new(&testdata(), move |request| {
        let is_new = || {
            let asked = (request.url.clone(), request.headers.get("range").cloned());
            failed.lock().unwrap().insert(asked)
        };
        match request.number % 7 {
            0 if is_new() => Reply::Page(503, String::new()),
            2 if is_new() => Reply::HangUp,
            4 if request.headers.contains_key("range") && is_new() => Reply::BreakOff,
            _ => Reply::Serve,
        }
    });
    Client::new(&mock.as_s3()).assert_same("s3://data", testdata());
    Client::new(&[]).assert_same(&mock.url(""), testdata());
}

#[test]
fn retries_end() {
    let mock = Mock::new(&testdata(), |_| Reply::Page(503, String::new()));
    for url in ["s3://data/blocks", &mock.url("blocks")] {
        assert_says(&impatient(mock.as_s3()).failure(url), "503 Service Unavailable");
        assert_eq!(mock.take_requests().len(), 2);
    }
}

#[test]
fn a_dead_or_silent_server_is_an_error() {
    // Its connections are accepted by the kernel, and never answered.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let dead = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (host, cause) in [(dead, "refused"), (silent.local_addr().unwrap(), "timed out")] {
        let settings = vec![("endpoint", format!("http://{host}")), ("skip_signature", "1".into())];
        for url in ["s3://data/x".into(), format!("http://{host}/x"), format!("hdfs://{host}/x")] {
            let message = impatient(settings.clone()).failure(&url);
            assert_says(&message, &url);
            assert_says(&message.lines().next().unwrap().to_lowercase(), cause);
        }
    }
}

#[test]
fn a_server_that_fails_after_planning_is_an_error() {
    let mock = Mock::serving(&testdata());
    let chain = Client::new(&mock.as_s3()).open("s3://data");
    mock.files.lock().unwrap().get_mut("blocks/blk00001.dat").unwrap().truncate(1000);
    assert!(matches!(chain.count(), Err(Error::Changed { .. })));
    mock.files.lock().unwrap().clear();
    assert_says(&chain.count().unwrap_err().to_string(), "404 Not Found");
}

#[test]
fn cancelling_ends_the_wait_for_a_server() {
    let progress = Progress::default();
    let job = progress.clone();
    let mock = Mock::new(&testdata(), move |_| {
        job.cancel();
        Reply::Silence
    });
    let client = Client::new(&[]);
    let options = client.options.store(Arc::new(client.store.progress(progress)));
    assert!(matches!(options.open([mock.url("")]), Err(Error::Cancelled)));
    assert_eq!(mock.take_requests().len(), 1);
}

#[test]
fn hdfs_without_a_configuration_says_what_it_needs() {
    let empty = tempfile::tempdir().unwrap();
    let client = Client::new(&[("hadoop_conf_dir", empty.path().display().to_string())]);
    for url in ["hdfs:///blocks", "hdfs://service/blocks"] {
        assert_says(&client.failure(url), "HADOOP_CONF_DIR");
    }
}
