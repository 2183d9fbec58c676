//! Reading from MinIO and HDFS.

use std::sync::Arc;

use blkdat::{Progress, ScanTask, Split};
use blkdat_testkit::{Server, shared_data, testdata};

use crate::support::{Client, assert_says, contents, files_in, gzipped};

#[test]
fn every_form_of_source_equals_the_local_one() {
    for server in Server::all() {
        let client = Client::new(&server.settings);
        for form in ["", "/", "/blocks", "/blocks/blk00000.dat", "/*/blk0000[01].dat", "/**/blk*"] {
            let local = format!("{}{form}", testdata().display());
            client.assert_same(&format!("{}/testdata{form}", server.url), local);
        }
    }
}

#[test]
fn directories_of_real_nodes_equal_the_local_ones() {
    let Some(nodes) = shared_data("nodes") else { return };
    for server in Server::all() {
        let client = Client::new(&server.settings);
        for node in ["mainnet", "testnet3", "regtest-edge", "regtest-pruned"] {
            client.assert_same(&format!("{}/nodes/{node}", server.url), nodes.join(node));
        }
    }
}

#[test]
fn s3a_is_s3() {
    let Some(server) = Server::s3() else { return };
    let url = server.url.replace("s3:", "s3a:") + "/testdata";
    Client::new(&server.settings).assert_same(&url, testdata());
}

#[test]
fn hdfs_finds_the_active_node_of_a_name_service_and_the_default_file_system() {
    let Some(server) = Server::hdfs_name_service() else { return };
    for url in [&format!("{}/testdata", server.url), "hdfs:///testdata", "hdfs:/test*"] {
        Client::new(&server.settings).assert_same(url, testdata());
    }
}

#[test]
fn compressed_files_in_a_directory_with_an_odd_name_are_read() {
    let copy = gzipped("0000");
    for server in Server::all() {
        let (client, url) = (Client::new(&server.settings), server.scratch() + "/é %41+#");
        for (name, bytes) in files_in(copy.path()) {
            client.put(&format!("{url}/{name}"), &bytes);
        }
        client.assert_same(&url, testdata());
    }
}

#[test]
fn scans_and_splits_travel_as_bytes_without_credentials() {
    for server in Server::all() {
        let (driver, worker) = (Client::new(&server.settings), Client::new(&server.settings));
        let sources = [format!("{}/testdata", server.url)];
        let mut sent = vec![format!("{:?}", driver.options).into_bytes()];

        let tasks = ScanTask::pending(&sources, &driver.options).unwrap();
        assert_eq!(tasks.len(), 3);
        for task in tasks {
            sent.push(task.to_bytes());
            let result = ScanTask::from_bytes(&task.to_bytes()).unwrap().run(&worker.options);
            task.save(&result.unwrap(), &driver.options).unwrap();
        }
        assert!(ScanTask::pending(&sources, &driver.options).unwrap().is_empty());

        let chain = driver.options.clone().split_size(20_000).open(&sources).unwrap();
        let splits = chain.with_undo().unwrap().splits().map(|split| {
            sent.push(split.to_bytes());
            let store = Arc::new(worker.store.clone());
            Split::from_bytes_in(&split.to_bytes(), store, Progress::default()).unwrap()
        });
        assert!(
            contents(splits) == contents(driver.open(testdata()).with_undo().unwrap().splits())
        );

        sent.extend(files_in(driver.cache.path()).into_iter().map(|(_, bytes)| bytes));
        let sent = String::from_utf8_lossy(&sent.concat()).into_owned();
        assert!(server.settings.iter().all(|(_, value)| !sent.contains(value)));
    }
}

#[test]
fn absent_sources_are_named() {
    for server in Server::all() {
        let client = Client::new(&server.settings);
        for path in ["absent", "testdata/blk9.dat", "testdata/expected.json/x", "testdata/x*"] {
            let url = format!("{}/{path}", server.url);
            assert_says(&client.failure(&url), &format!("{url}: no such file or directory"));
        }
    }
    let Some(server) = Server::s3() else { return };
    assert_says(&Client::new(&server.settings).failure("s3://absent/x"), "NoSuchBucket");
}

#[test]
fn wrong_credentials_are_explained_and_not_shown() {
    let Some(server) = Server::s3() else { return };
    for (name, code) in [
        ("aws_secret_access_key", "SignatureDoesNotMatch"),
        ("aws_access_key_id", "InvalidAccessKeyId"),
    ] {
        let settings = [&server.settings[..], &[(name, "hush-wrong".into())]].concat();
        for path in ["testdata", "testdata/blocks/blk00000.dat"] {
            let message = Client::new(&settings).failure(&format!("{}/{path}", server.url));
            assert_says(&message, &format!("403 Forbidden ({code})"));
            assert!(settings[1..].iter().all(|(_, value)| !message.contains(value)), "{message}");
        }
    }
}
