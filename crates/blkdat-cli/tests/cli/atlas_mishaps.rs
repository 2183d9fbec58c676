//! `atlas scan`, `atlas report` and `serve` with full disks, closed pipes and Ctrl-C.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, File},
    io::{self, Read, Write},
    os::fd::OwnedFd,
    os::unix::net::UnixStream,
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use blkdat_testkit::testdata;
use tempfile::TempDir;

use crate::balances::outcome;

const SCAN: &str = "atlas scan a.warc b.warc --out out/hits.csv --threads 1";
const REPORT: &str = "atlas report hits.csv --out out --chain chain --cache-dir cache";
const SERVE: &str = "serve chain --port 0 --store out --cache-dir cache";

const ADDRESS: &str = "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa";

/// A directory with the inputs of those lines, and an empty `out`.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        let scene = Self(tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(testdata(), scene.0.path().join("chain")).unwrap();
        fs::create_dir(scene.0.path().join("out")).unwrap();
        scene.write_inputs(1);
        scene
    }

    /// With so many hits in `b.warc` and in `hits.csv`.
    fn write_inputs(&self, hits: usize) {
        let record = format!(
            "WARC/1.1\r\nWARC-Type: resource\r\nWARC-Target-URI: http://a.de/\r\n\
             Content-Length: 34\r\n\r\n{ADDRESS}\r\n\r\n"
        );
        let rows = format!("{ADDRESS},http://a.de/,DE,de,text\n").repeat(hits);
        let path = |name| self.0.path().join(name);
        if !path("a.warc").exists() {
            fs::write(path("a.warc"), &record).unwrap();
        }
        fs::write(path("b.warc"), record.repeat(hits)).unwrap();
        fs::write(path("hits.csv"), format!("address,url,country,language,context\n{rows}"))
            .unwrap();
    }

    /// No file may grow past `blocks` of 512 bytes.
    fn limited(&self, blocks: &str, line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell
            .current_dir(&self.0)
            .arg("-c")
            .arg(format!(r#"ulimit -f {blocks} && exec "$0" "$@""#));
        shell.arg(env!("CARGO_BIN_EXE_blkdat")).args(line.split(' '));
        shell.stdout(Stdio::piped()).stderr(Stdio::piped());
        shell
    }

    fn command(&self, line: &str) -> Command {
        self.limited("unlimited", line)
    }

    fn run(&self, line: &str) -> (i32, String) {
        outcome(self.command(line).output().unwrap())
    }

    /// What `out` has. A directory has no bytes.
    fn output(&self) -> BTreeMap<OsString, Option<Vec<u8>>> {
        let entries = self.0.path().join("out").read_dir().unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read(entry.path()).ok())).collect()
    }

    /// Sends Ctrl-C once a directory has an entry whose name starts so.
    fn interrupt(&self, child: &mut Child, directory: impl AsRef<Path>, start: &str) {
        let entries = || self.0.path().join(&directory).read_dir().into_iter().flatten().flatten();
        while !entries().any(|entry| entry.file_name().to_string_lossy().starts_with(start)) {
            assert_eq!(child.try_wait().unwrap(), None);
            sleep(Duration::from_millis(5));
        }
        // SAFETY: the process is our child, and has not been waited for.
        unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    }
}

#[test]
fn a_full_disk_is_named_and_leaves_the_earlier_output_and_nothing_else() {
    // A report fails at its quotes, its first table and its page.
    let cases = [
        (SCAN, "0", "out/hits.csv"),
        (REPORT, "0", "out: "),
        (REPORT, "1", "out/addresses.parquet: "),
        (REPORT, "100", "out/index.html: "),
    ];
    for (line, blocks, file) in cases {
        let scene = Scene::new();
        assert_eq!(scene.run(line).0, 0);
        let before = scene.output();
        scene.write_inputs(2);
        let (code, text) = outcome(scene.limited(blocks, line).output().unwrap());
        assert!(code == 1 && text.contains("File too large") && text.contains(file), "{text}");
        assert!(scene.output() == before, "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_standard_output_is_named() {
    for (line, file) in [(SCAN, "hits.csv"), (REPORT, "index.html"), (SERVE, "blkdat-store")] {
        let scene = Scene::new();
        let unread = io::pipe().unwrap().1;
        let closed = scene.command(line).stdout(unread).output().unwrap();
        let (code, text) = outcome(closed);
        assert!(code == 0 && !text.contains("error"), "{line}: {text}");
        assert!(scene.0.path().join("out").join(file).exists(), "{line}");
        let full = File::create("/dev/full").unwrap();
        let (code, text) = outcome(scene.command(line).stdout(full).output().unwrap());
        assert!(code == 1 && text.contains("standard output: No space left"), "{text}");
    }
}

#[test]
fn ctrl_c_leaves_the_earlier_report_and_nothing_else() {
    let scene = Scene::new();
    assert_eq!(scene.run(REPORT).0, 0);
    let before = scene.output();
    scene.write_inputs(500_000);
    let mut child = scene.command(REPORT).spawn().unwrap();
    scene.interrupt(&mut child, "out", ".blkdat-");
    assert_eq!(outcome(child.wait_with_output().unwrap()), (130, "interrupted\n".into()));
    assert!(scene.output() == before);
}

#[test]
fn a_scan_goes_on_after_ctrl_c() {
    let scene = Scene::new();
    // A file that was written a moment ago may change unnoticed, so its result is not saved.
    let finished = testdata().join("crawl/sample.warc");
    fs::remove_file(scene.0.path().join("a.warc")).unwrap();
    std::os::unix::fs::symlink(finished, scene.0.path().join("a.warc")).unwrap();
    scene.write_inputs(200_000);
    let mut child = scene.command(SCAN).spawn().unwrap();
    scene.interrupt(&mut child, "out/hits.csv.resume", "scanned-");
    assert_eq!(outcome(child.wait_with_output().unwrap()), (130, "interrupted\n".into()));
    assert!(scene.output().keys().eq(["hits.csv.resume"]));

    scene.write_inputs(1);
    let (code, text) = scene.run(&format!("{SCAN} --json"));
    assert!(code == 0 && text.contains("\"resumed_files\":1,"), "{text}");
    assert!(scene.output().keys().eq(["hits.csv"]));
}

#[test]
fn ctrl_c_during_a_build_leaves_no_database() {
    let scene = Scene::new();
    // With its standard error full, the server waits at the note that a build begins.
    let (mut ours, mut theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    while theirs.write(b" ").is_ok() {}
    theirs.set_nonblocking(false).unwrap();
    let mut child = scene.command(SERVE).stderr(OwnedFd::from(theirs)).spawn().unwrap();
    scene.interrupt(&mut child, "out", "blkdat-store");
    sleep(Duration::from_millis(500));
    let mut notes = String::new();
    ours.read_to_string(&mut notes).unwrap();
    assert_eq!(outcome(child.wait_with_output().unwrap()), (130, String::new()));
    assert!(notes.ends_with("\ninterrupted\n"), "{}", notes.trim());
    assert!(scene.output().keys().eq(["blkdat-store"]));
}
