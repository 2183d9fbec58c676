//! Sources, threads and resuming.

use std::{fs, path::Path, thread, time::Duration};

use arrow_array::{RecordBatch, cast::AsArray};
use blkdat_atlas::{Error, Scan, Summary};

use super::kit::*;

fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> String {
    let path = path.as_ref();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
    path.to_str().unwrap().into()
}

/// A file that was written a moment ago could still change unnoticed, and so is not saved.
fn settle() {
    thread::sleep(Duration::from_millis(60));
}

fn read(scan: &Scan, source: &str) -> (Vec<RecordBatch>, Summary) {
    let mut reader = scan.read(&[source]).unwrap();
    (reader.by_ref().map(Result::unwrap).collect(), reader.summary().clone())
}

#[test]
fn parts_of_a_file_give_what_the_whole_gives() {
    let directory = tempfile::tempdir().unwrap();
    let mut records = numbered_pages(30);
    // An archive that was crawled looks like records to a thread that starts inside it.
    let inner = numbered_pages(6);
    let nested = [inner.concat(), inner.iter().flat_map(gzip).collect()].concat();
    records.insert(9, response(URL, "Content-Type: application/warc", nested));
    records[20].truncate(200);
    records.push(response("http://a.com/qr.png", "Content-Type: image/png", code_png(P2SH)));
    records.insert(2, page("http://a.com/", "<img src=qr.png>"));
    let plain = records.concat();
    let members = records.iter().flat_map(|record| gzip_at(0, record)).collect();
    for file in [members, gzip(&plain), plain.chunks(900).flat_map(gzip).collect(), plain] {
        let path = write(directory.path().join("a.warc"), file);
        let whole = read(&scan_with(&[("threads", "1")]), &path);
        assert_eq!((whole.1.hits, whole.1.damaged_records), (30, 1));
        for size in ["300", "1001", "5K"] {
            assert_eq!(read(&scan_with(&[("threads", "2"), ("split_size", size)]), &path), whole);
        }
    }
}

#[test]
fn directories_globs_and_lists_name_files() {
    let directory = tempfile::tempdir().unwrap();
    let (root, scan) = (directory.path(), Scan::default());
    let place = |name: &str| write(root.join("crawl-data/x").join(name), gzip(page(URL, P2SH)));
    let files = ["a.warc.gz", "b.WARC.wet.gz"].map(place);
    let _ignored = ["c.warc.wat.gz", ".d.warc", "notes.txt"].map(place);
    let lines = "\u{feff}crawl-data/x/a.warc.gz \r\n\r\n# later\ncrawl-data/x/b.WARC.wet.gz";
    let list = write(root.join("crawl-data/x/warc.paths.gz"), gzip(lines));
    let folder = root.join("crawl-data/x").display().to_string();
    for sources in [vec![folder.clone()], vec![format!("{folder}/*.gz")], vec![list, folder]] {
        assert_eq!(scan.files(&sources).unwrap(), files);
    }

    let apart = write(root.join("lists/warc.paths"), lines);
    assert!(scan.files(&[&apart]).unwrap_err().to_string().contains("--base"));
    let (batches, _) = read(&scan_with(&[("base", root.to_str().unwrap())]), &apart);
    let named = batches.iter().map(|batch| batch["file"].as_string::<i32>().value(0));
    assert!(named.eq(&files));
    for source in ["lists", "absent.warc"].map(|name| root.join(name).display().to_string()) {
        assert!(scan.files(&[&source]).unwrap_err().to_string().starts_with(&source));
    }
}

#[test]
fn a_failed_scan_resumes_with_the_files_that_have_not_changed() {
    let directory = tempfile::tempdir().unwrap();
    let (root, records) = (directory.path(), numbered_pages(4));
    let path = |n: usize| root.join(format!("{n}.warc"));
    let files: Vec<_> = (0..4).map(|n| write(path(n), &records[n])).collect();
    let (out, saved) = (root.join("hits.csv"), root.join("hits.csv.resume"));
    let scan = scan_with(&[("threads", "1")]);
    let fail = || {
        fs::remove_file(&out).ok();
        write(path(3), &records[3][..100]);
        settle();
        assert!(matches!(scan.write(&files, &out), Err(Error::Truncated { .. })));
        assert!(!out.exists());
        write(path(3), &records[3]);
    };
    let resumed = |scan: &Scan| {
        let summary = scan.write(&files, &out).unwrap();
        assert!(!saved.exists());
        let clean = root.join("clean.csv");
        scan.write(&files, &clean).unwrap();
        assert_eq!(fs::read(&out).unwrap(), fs::read(clean).unwrap());
        summary.resumed_files
    };

    fail();
    assert_eq!(resumed(&scan_with(&[("country_sources", "locale")])), 3);
    fail();
    assert_eq!(resumed(&scan_with(&[("mode", "links")])), 0);
    fail();
    write(path(1), page(URL, P2TR));
    assert_eq!(resumed(&scan), 2);
    fail();
    for (entry, at) in fs::read_dir(&saved).unwrap().zip([18, 60]) {
        let path = entry.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        bytes[at] ^= 1;
        write(path, bytes);
    }
    assert_eq!(resumed(&scan), 1, "one is of another version, and one is damaged");
}

#[test]
fn a_cancelled_scan_writes_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let file = write(directory.path().join("a.warc"), page(URL, P2SH));
    let scan = Scan::default();
    scan.options.progress.cancel();
    let error = scan.write(&[file], directory.path().join("hits.parquet"));
    assert!(matches!(error, Err(Error::Source(blkdat::Error::Cancelled))));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn a_glob_gives_the_crawl_files_of_its_directories_too() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.warc", "a.cdx", "logs/crawl.log", "later/b.warc"] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, page(URL, P2PKH)).unwrap();
    }
    let files = scan_with(&[]).files(&[folder.path().join("*").to_str().unwrap()]).unwrap();
    let names: Vec<_> = files.iter().map(|file| &file[file.len() - 6..]).collect();
    assert_eq!(names, ["a.warc", "b.warc"]);
}
