//! Full disks, closed pipes, signals, changing files, and outputs in the wrong place.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    net::TcpListener,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use blkdat_testkit::{BlocksDir, Chain, Layout, testdata};

use crate::balances::{Desk, outcome};

const READERS: [&str; 2] = ["count", "verify"];

/// Each with the name of its output.
const WRITERS: [(&str, &str); 8] = [
    ("export", "tables"),
    ("graph", "graph"),
    ("balances", "balances.parquet"),
    ("utxos", "utxos.csv"),
    ("buckets", "buckets.jsonl"),
    ("flows", "flows.parquet"),
    ("series", "series.csv"),
    ("prices", "prices.csv"),
];

/// A desk with a chain in `node/blocks`, and an empty directory `out`.
struct Scene {
    desk: Desk,
    chain: Chain,
    blocks: BlocksDir,
}

impl Scene {
    fn new(layout: Layout) -> Self {
        let (mut desk, chain) = (Desk::new(), Chain::sample(1, 60));
        desk.source = desk.dir.path().join("node");
        let blocks = layout.write(desk.source.join("blocks"), chain.blocks());
        fs::create_dir(desk.dir.path().join("out")).unwrap();
        Self { desk, chain, blocks }
    }

    /// The line of a command that writes into `out`. It gets the source that it takes.
    fn line(&mut self, (command, out): (&str, &str)) -> String {
        self.desk.source = match command {
            "prices" => testdata().join("prices/generatedUSD.csv"),
            _ => self.path("node"),
        };
        format!("{command} --out out/{out}")
    }

    fn path(&self, name: &str) -> PathBuf {
        self.desk.dir.path().join(name)
    }

    /// Runs a command that takes `--addresses`. They come through a pipe, which holds the job
    /// between its plan and its reading while `meddle` is given its process id.
    fn run_meddled(&mut self, line: &str, meddle: impl FnOnce(&mut Self, u32)) -> (i32, String) {
        let pipe = self.path("addresses");
        assert!(pipe.exists() || Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let line = format!("{line} --threads 2 --addresses addresses");
        let child = self.desk.command(&line).spawn().unwrap();
        let mut pipe = File::create(pipe).unwrap();
        meddle(self, child.id());
        pipe.write_all(b"mzK2FFDEhxqHcmrJw1ysqFkVyhUULo45hZ\n").unwrap();
        drop(pipe);
        outcome(child.wait_with_output().unwrap())
    }
}

/// Every file below a directory, hidden ones too.
fn files(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => [(path.clone(), fs::read(path).unwrap())].into(),
    };
    paths.flat_map(below).collect()
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_write_that_fails_leaves_the_earlier_output_and_nothing_else() {
    let mut scene = Scene::new(Layout::default());
    for writer in WRITERS {
        let line = scene.line(writer);
        assert_eq!(scene.desk.run(&line).0, 0, "{line}");
        scene.blocks.append(scene.chain.mine_empty(1));

        let before = files(&scene.path("out"));
        let (code, text) = scene.desk.run_limited(&["-f 0"], &line);
        assert!(code == 1 && text.contains("File too large") && text.contains("out/"), "{text}");
        assert!(files(&scene.path("out")) == before, "{line}");
    }
}

#[test]
fn a_store_that_cannot_be_written_names_the_cause_in_words() {
    let (code, text) = Desk::new().run_limited(&["-f 1"], "serve --port 0 --store store");
    assert!(code == 1 && text.contains("File too large") && !text.contains('{'), "{text}");
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let desk = Desk::new();
    let (code, text) = desk.run_limited(&["-f 0"], "count");
    assert!(code == 0 && text.contains("heights 0-400"), "{text}");
    assert!(files(desk.dir.path()).is_empty());
}

#[test]
fn a_temp_dir_that_cannot_be_written_names_its_option() {
    let mut scene = Scene::new(Layout::default());
    let spilling = scene.desk.run_limited(&["-f 0"], "balances --out out/a.csv --memory-limit 1K");
    scene.desk.source = scene.path("blk00000.dat.zst");
    fs::write(&scene.desk.source, zstd::encode_all(&vec![0; 3 << 20][..], 1).unwrap()).unwrap();
    for (code, text) in [spilling, scene.desk.run_limited(&["-f 0"], "count")] {
        assert!(code == 1 && text.contains("too large") && text.contains("--temp-dir"), "{text}");
    }
    assert!(files(&scene.path("out")).is_empty() && files(&scene.path("cache")).is_empty());
}

#[test]
fn a_closed_pipe_changes_no_exit_code_and_a_full_standard_output_is_named() {
    let mut scene = Scene::new(Layout::default());
    let before = files(&scene.path("node"));
    let check = |desk: &Desk, line: &str| {
        let closed = desk.command(line).stdout(closed_pipe()).output().unwrap();
        assert_eq!(outcome(closed), (0, String::new()), "{line}");
        let full = File::create("/dev/full").unwrap();
        let (code, text) = outcome(desk.command(line).stdout(full).output().unwrap());
        assert!(code == 1 && text.contains("standard output: No space left"), "{text}");
        for (flag, code) in [("absent", 1), ("--absent", 2)] {
            let failed = desk.command(line).arg(flag).stderr(closed_pipe()).status().unwrap();
            assert_eq!(failed.code(), Some(code), "{line}");
        }
    };
    READERS.iter().for_each(|line| check(&scene.desk, line));
    for writer in WRITERS {
        let line = scene.line(writer);
        check(&scene.desk, &line);
    }
    assert!(files(&scene.path("node")) == before, "the source is only read");
}

#[test]
fn an_output_inside_the_source_is_refused_before_any_work() {
    let mut scene = Scene::new(Layout::default());
    // The blocks are on another disk, and `out` leads there too.
    fs::rename(scene.path("node/blocks"), scene.path("disk")).unwrap();
    symlink("../disk", scene.path("node/blocks")).unwrap();
    symlink("../disk", scene.path("out/link")).unwrap();
    for (command, out) in WRITERS.into_iter().filter(|&(command, _)| command != "prices") {
        for folder in ["node", "absent/../node/blocks", "disk", "out/link"] {
            let (code, text) = scene.desk.run(&format!("{command} --out {folder}/{out}"));
            assert!(code == 2 && text.contains("inside the source"), "{command}: {text}");
        }
    }
    for line in ["serve --port 0 --store node/a", "atlas report hits.csv --out node/a --chain"] {
        let (code, text) = scene.desk.run(line);
        assert!(code == 2 && text.contains("inside the source"), "{line}: {text}");
    }
    let mut scan = Command::new(env!("CARGO_BIN_EXE_blkdat"));
    scan.current_dir(&scene.desk.dir).args(["atlas", "scan", "out", "--out", "out/hits.csv"]);
    fs::copy(testdata().join("crawl/sample.warc"), scene.path("out/a.warc")).unwrap();
    let (code, text) = outcome(scan.output().unwrap());
    assert!(code == 2 && text.contains("inside the source"), "{text}");

    let node = TcpListener::bind("127.0.0.1:0").unwrap();
    let rpc = format!("http://{}", node.local_addr().unwrap());
    for flag in ["--archive", "--position"] {
        let mut follow = Command::new(env!("CARGO_BIN_EXE_blkdat"));
        follow.current_dir(&scene.desk.dir).env_clear().env("HOME", scene.path("home"));
        follow.args(["follow", "--rpc", &rpc, "--source", "node", flag, "node/a"]);
        let (code, text) = outcome(follow.output().unwrap());
        assert!(code == 2 && text.contains("inside the source"), "{text}");
    }
    assert!(!scene.path("cache").exists());
    assert_eq!(files(&scene.path("node")).len(), 3);

    scene.desk.source = scene.path("disk/blk00000.dat");
    assert_eq!(scene.desk.run("series --out disk/series.csv").0, 0, "only the file is the source");
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let mut scene = Scene::new(Layout::default());
    fs::write(scene.path("out/edges.csv"), "an input").unwrap();
    let assert_refused = |desk: &Desk, line| {
        let (code, text) = desk.run(line);
        assert!(code == 2 && text.contains("one of the files to read"), "{line}: {text}");
    };
    assert_refused(&scene.desk, "balances --addresses out/edges.csv --out ./out/edges.csv");
    assert_refused(&scene.desk, "graph --addresses out/edges.csv --out out --for gephi");
    scene.desk.source = scene.path("out/edges.csv");
    assert_refused(&scene.desk, "series --out out/edges.csv");
    assert_refused(&scene.desk, "prices --out out/edges.csv");
    assert_eq!(fs::read(&scene.desk.source).unwrap(), b"an input");
}

#[test]
fn files_that_grow_are_read_as_they_were_planned() {
    for flag in ["--direct-buffer=false", "--direct-buffer"] {
        let mut scene = Scene::new(Layout::default());
        let (code, text) =
            scene.run_meddled(&format!("utxos --out out/a.csv {flag}"), |scene, _| {
                scene.blocks.append([scene.chain.mine_spends(3)]);
            });
        assert!(code == 0 && text.contains("heights 0-60\n"), "{text}");
    }
}

#[test]
fn files_that_shrink_or_vanish_are_an_error() {
    for line in
        ["balances --out out/a.csv", "graph --out out/a", "utxos --out out/a.csv --direct-buffer"]
    {
        let mut scene = Scene::new(Layout::default());
        let (code, text) = scene.run_meddled(line, |scene, _| {
            scene.blocks.record(scene.chain.block(30)).block.truncate(20);
        });
        assert!(code == 1 && text.contains("truncated"), "{text}");
        assert!(files(&scene.path("out")).is_empty());

        // There are more files than stay open.
        let mut scene = Scene::new(Layout { max_file_size: 1, ..Layout::default() });
        let (code, text) = scene.run_meddled(line, |scene, _| {
            fs::remove_dir_all(scene.path("node")).unwrap();
        });
        assert!(code == 1 && text.contains(".dat: No such file"), "{text}");
        assert!(files(&scene.path("out")).is_empty());
    }
}

#[test]
fn a_file_that_shrinks_under_its_map_is_explained() {
    let mut scene = Scene::new(Layout::default());
    // A plan reads repeated blocks, and so maps their file.
    scene.blocks.append([scene.chain.block(1)]);
    let (code, text) = scene.run_meddled("utxos --out out/a.csv --direct-buffer", |scene, _| {
        scene.blocks.records()[0].block.truncate(0);
    });
    assert!(code == 1 && text.contains("without --direct-buffer"), "{text}");
    assert!(!scene.path("out/a.csv").exists());
}

#[test]
fn a_signal_to_stop_leaves_the_earlier_output_and_nothing_else() {
    let mut scene = Scene::new(Layout::default());
    for (line, signal) in [("balances --out out/a.csv", "INT"), ("graph --out out", "TERM")] {
        assert_eq!(scene.desk.run(line).0, 0);
        let before = files(&scene.path("out"));
        let stopped = scene.run_meddled(line, |_, id| {
            let script = format!("kill -{signal} {id} && sleep 0.5");
            assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
        });
        assert_eq!(stopped, (130, "interrupted\n".into()));
        assert!(files(&scene.path("out")) == before);
    }
}
