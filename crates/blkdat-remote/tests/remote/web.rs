//! Plain web servers.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use blkdat::Error;
use blkdat_testkit::{Chain, Layout, testdata};
use tempfile::TempDir;

use crate::{
    mock::{Mock, Reply},
    support::{Client, assert_says, files_in, gzipped},
};

#[test]
fn directories_and_files_are_found_however_the_server_says_absent() {
    for status in [404, 403, 200] {
        let mock = Mock::new(&testdata(), move |_| Reply::AbsentAs(status));
        for form in ["", "blocks", "blocks/", "blocks/blk00001.dat", "blocks/blk*.dat"] {
            Client::new(&[]).assert_same(&mock.url(form), testdata().join(form));
        }
    }
}

#[test]
fn compressed_files_are_found_among_plain_ones() {
    let mock = Mock::serving(gzipped("00002").path());
    Client::new(&[]).assert_same(&mock.url(""), testdata());
}

#[test]
fn a_named_file_costs_no_search_of_its_directory() {
    let mock = Mock::serving(&testdata());
    Client::new(&[]).open(mock.url("blocks/blk00001.dat"));
    let requests = mock.take_requests();
    let mut names: Vec<_> = requests.iter().map(|request| request.url.path()).collect();
    names.sort();
    names.dedup();
    assert_eq!(
        names,
        ["blk00001", "rev00001", "xor"].map(|stem| format!("/data/blocks/{stem}.dat"))
    );
}

#[test]
fn many_files_are_found_and_a_hole_among_them_is_a_loss() {
    let folder = TempDir::new().unwrap();
    let layout = Layout { max_file_size: 1, ..Layout::default() };
    layout.write(folder.path(), Chain::sample(1, 40).blocks());
    fs::write(folder.path().join("blk00041.dat"), []).unwrap();
    let mock = Mock::serving(folder.path());
    Client::new(&[]).assert_same(&mock.url(""), folder.path());

    for number in 20..23 {
        mock.files.lock().unwrap().remove(&format!("blk{number:05}.dat")).unwrap();
    }
    assert!(matches!(Client::new(&[]).options.open([mock.url("")]), Err(Error::Lost(_))));
}

#[test]
fn a_forbidden_file_does_not_pass_for_the_end_of_a_directory() {
    let mock =
        Mock::new(&testdata(), |request| match request.url.path().ends_with("blk00002.dat") {
            true => Reply::Page(403, String::new()),
            false => Reply::Serve,
        });
    assert_says(&Client::new(&[]).failure(&mock.url("blocks")), "403 Forbidden");
}

#[test]
fn nor_does_a_server_that_starts_to_refuse_everything() {
    let is_refusing = AtomicBool::new(false);
    let mock = Mock::new(&testdata(), move |request| {
        let is_probe = request.headers["range"] == "bytes=0-0";
        is_refusing.fetch_or(request.url.path().contains("00002"), Relaxed);
        if is_probe && is_refusing.load(Relaxed) {
            Reply::Page(403, String::new())
        } else {
            Reply::Serve
        }
    });
    assert_says(&Client::new(&[]).failure(&mock.url("blocks")), "403 Forbidden");
}

#[test]
fn a_server_without_ranges_is_refused() {
    let mock = Mock::new(&testdata(), |_| Reply::IgnoreRange);
    for form in ["", "blocks/blk00000.dat"] {
        assert_says(&Client::new(&[]).failure(&mock.url(form)), "ignores Range requests");
    }
}

#[test]
fn a_login_and_a_query_reach_the_server_and_nothing_else() {
    const BASIC: &str = "Basic bWU6aHVzaEA=";
    let mock = Mock::new(&testdata(), |request| {
        let has_login = request.headers.get("authorization").is_some_and(|login| login == BASIC);
        match has_login && request.url.query() == Some("sig=hush%2B") {
            true => Reply::Serve,
            false => Reply::Page(401, format!("{request:?}")),
        }
    });
    let signed = |path, signature| {
        format!("{}?sig={signature}", mock.url(path).replace("://", "://me:hush%40@"))
    };
    let client = Client::new(&[]);
    client.assert_same(&signed("blocks", "hush%2B"), testdata());

    let chain = client.open(signed("blocks", "hush%2B"));
    let first = chain.raw_blocks().next().unwrap().unwrap();
    assert_eq!(first.file(), mock.url("blocks/blk00000.dat"));
    let mut shown =
        vec![format!("{chain:?} {:?}", (chain.options(), chain.sources())).into_bytes()];
    shown.extend(chain.splits().map(|split| split.to_bytes()));
    shown.extend(files_in(client.cache.path()).into_iter().map(|(_, bytes)| bytes));
    for (url, cause) in [
        (signed("blocks", "hush-wrong"), "401 Unauthorized"),
        (signed("absent", "hush%2B"), "no such file"),
        (signed("blocks/xor.dat", "hush%2B"), "no block file is named"),
    ] {
        let message = Client::new(&[]).failure(&url);
        assert_says(&message, cause);
        shown.push(message.into());
    }
    assert!(!String::from_utf8_lossy(&shown.concat()).contains("hush"));

    let settings = [("http_authorization", BASIC.into()), ("http_query", "sig=hush%2B".into())];
    Client::new(&settings).assert_same(&mock.url("blocks"), testdata());
}

#[test]
fn files_keep_their_own_signatures() {
    let mock = Mock::new(&testdata(), |request| {
        let is_signed = request.url.query().is_some_and(|name| request.url.path().contains(name));
        if is_signed { Reply::Serve } else { Reply::Page(403, String::new()) }
    });
    let names = ["xor", "blk00000", "blk00001", "blk00002"];
    let urls = names.map(|name| mock.url(&format!("blocks/{name}.dat?{name}")));
    assert_eq!(Client::new(&[]).options.open(urls).unwrap().count().unwrap().blocks, 401);
}

#[test]
fn files_that_differ_only_in_their_queries_are_refused() {
    let mock = Mock::serving(&testdata());
    let urls = [1, 2].map(|id| mock.url(&format!("blocks/blk00000.dat?id={id}")));
    let error = Client::new(&[]).options.open(urls).unwrap_err();
    assert_says(&error.to_string(), "two different queries");
}
