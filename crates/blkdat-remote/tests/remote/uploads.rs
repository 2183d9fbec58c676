use std::io::{ErrorKind, Write};

use blkdat::Store;
use blkdat_testkit::{Server, testdata};

use crate::{mock::Mock, support::Client};

/// More than one part of a multipart upload.
const LARGE: usize = 18 << 20;

fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn read(client: &Client, url: &str) -> Option<Vec<u8>> {
    let file = client.store.open(&client.store.entry(url).unwrap()?).unwrap();
    let mut bytes = vec![0; file.size() as usize + 1];
    let count = file.read_at(0, &mut bytes).unwrap();
    bytes.truncate(count);
    Some(bytes)
}

#[test]
fn a_file_appears_whole_when_it_is_finished() {
    for server in Server::all() {
        let (client, url) = (Client::new(&server.settings), server.scratch() + "/file.bin");
        let mut before = None;
        for bytes in [LARGE, 0, 5].map(noise) {
            let mut upload = client.store.create(&url).unwrap();
            upload.write_all(&bytes).unwrap();
            assert!(read(&client, &url) == before);
            upload.finish().unwrap();
            before = Some(bytes);
            assert!(read(&client, &url) == before);
        }
        client.store.remove(&url).unwrap();
        assert_eq!(read(&client, &url), None);
    }
}

#[test]
fn a_dropped_upload_leaves_nothing() {
    for server in Server::all() {
        let (client, directory) = (Client::new(&server.settings), server.scratch());
        let mut upload = client.store.create(&format!("{directory}/file.bin")).unwrap();
        upload.write_all(&noise(LARGE)).unwrap();
        drop(upload);
        assert_eq!(client.store.list(&directory).unwrap(), []);
    }
}

#[test]
fn a_replaced_file_has_another_version_and_is_never_read_short() {
    for server in Server::all() {
        let (client, url) = (Client::new(&server.settings), server.scratch() + "/file.bin");
        let [old, new] = [[1; 100], [2; 100]].map(|bytes| {
            client.put(&url, &bytes);
            client.store.entry(&url).unwrap().unwrap()
        });
        assert_ne!(old.version.as_ref().unwrap(), new.version.as_ref().unwrap());
        assert_eq!(client.store.list(url.trim_end_matches("file.bin")).unwrap(), [new]);

        client.put(&url, &[3; 50]);
        for offset in [0, 60] {
            let error = client.store.open(&old).unwrap().read_at(offset, &mut [0; 100]);
            assert_eq!(error.unwrap_err().kind(), ErrorKind::UnexpectedEof);
        }
    }
}

#[test]
fn a_web_server_is_not_written_to() {
    let mock = Mock::serving(&testdata());
    let error = Client::new(&[]).store.create(&mock.url("new")).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(mock.take_requests().is_empty());
}
