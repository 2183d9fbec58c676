//! The three cloud clients against the mock, which also counts their requests.

use blkdat_remote::{RemoteStore, is_secret};
use blkdat_testkit::{Chain, Layout, testdata};
use tempfile::TempDir;

use crate::{
    mock::{Mock, Reply},
    support::{Client, assert_says},
};

fn clouds(mock: &Mock) -> [(&'static str, Client); 3] {
    let google = [("google_base_url", mock.origin.clone()), ("skip_signature", "true".into())];
    let azure = [
        ("azure_endpoint", mock.origin.clone()),
        ("account_name", "me".into()),
        ("sas_token", "sv=1&sig=hush-signature".into()),
    ];
    [
        ("s3://data", Client::new(&mock.as_s3())),
        ("gs://data", Client::new(&google)),
        ("az://data", Client::new(&azure)),
    ]
}

#[test]
fn each_cloud_gives_the_local_blocks() {
    let mock = Mock::serving(&testdata());
    for (bucket, client) in clouds(&mock) {
        for form in ["", "/blocks/blk00001.dat", "/bl*/*.dat"] {
            client
                .assert_same(&format!("{bucket}{form}"), format!("{}{form}", testdata().display()));
        }
    }
}

#[test]
fn errors_leave_out_what_a_server_echoes() {
    let mock = Mock::new(&testdata(), |request| {
        Reply::Page(403, format!("<Error><Code>Denied</Code>{request:?}</Error>"))
    });
    for (bucket, client) in clouds(&mock) {
        let message = client.failure(&format!("{bucket}/blocks"));
        assert_says(&message, "403 Forbidden (Denied)");
        assert!(!message.contains("hush") && !message.contains("Signature="), "{message}");
    }
    assert!(format!("{:?}", mock.take_requests()).contains("hush-signature"));
}

#[test]
fn a_file_is_read_without_the_right_to_list() {
    let mock = Mock::new(&testdata(), |request| match request.url.query() {
        Some(_) => Reply::Page(403, String::new()),
        None => Reply::Serve,
    });
    let local = testdata().join("blocks/blk00000.dat");
    Client::new(&mock.as_s3()).assert_same("s3://data/blocks/blk00000.dat", local);
}

#[test]
fn requests_are_few_and_scans_are_kept_until_a_file_changes() {
    let mock = Mock::serving(&testdata());
    let client = Client::new(&mock.as_s3());
    client.open("s3://data");
    let cold = mock.take_requests().len();
    assert!(cold <= 4 + 4 * 8, "{cold} requests to scan three block files and an undo file");

    // The last file has room to grow, so it is always scanned. That leaves listings and xor.dat.
    let chain = client.open("s3://data");
    let warm = mock.take_requests();
    assert_eq!(warm.iter().filter(|request| !request.url.path().contains("00002")).count(), 4);

    chain.count().unwrap();
    assert_eq!(mock.take_requests().len(), 3, "one for each file");

    let folder = TempDir::new().unwrap();
    let other = Chain::sample(2, 5);
    Layout::default().write(folder.path().join("blocks"), other.blocks());
    *mock.files.lock().unwrap() = crate::support::files_in(folder.path()).into_iter().collect();
    assert_eq!(client.open("s3://data").len(), 6);
}

#[test]
fn settings_are_checked_and_never_shown() {
    let error = |name, value| RemoteStore::new([(name, value)]).unwrap_err().to_string();
    assert_eq!(error("regoin", "x"), "unknown store setting \"regoin\"; did you mean region?");
    assert_says(&error("fs.s3a.secret.key", "hush"), "unknown store setting");
    assert_says(&error("max_retries", "-1"), "max_retries");
    assert_says(&error("read_timeout", "30"), "has a unit");

    let store = RemoteStore::new([("AWS_SECRET_ACCESS_KEY", "hush"), ("dfs.replication", "2")]);
    assert!(!format!("{:?}", store.unwrap()).contains("hush"));
    assert!(["AWS_SECRET_ACCESS_KEY", "sas_token", "http_query"].into_iter().all(is_secret));
    assert!(!["region", "endpoint", "hadoop_conf_dir"].into_iter().any(is_secret));
}
