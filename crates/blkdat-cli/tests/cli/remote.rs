//! URLs as sources and as `--out`.

use std::process::Command;

use blkdat_testkit::testdata;
use tempfile::TempDir;

/// Runs the command in a home directory of its own, and gives the exit code and both outputs.
fn run(home: &TempDir, variables: &[(&str, String)], args: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_blkdat"));
    command.env_clear().env("HOME", home.path()).current_dir(home.path()).args(args);
    command.envs(variables.iter().map(|(name, value)| (name.to_uppercase(), value)));
    let output = command.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

fn source() -> String {
    testdata().display().to_string()
}

#[test]
fn a_url_without_a_store_is_refused_and_makes_no_directory() {
    let (scheme, advice) = match cfg!(feature = "remote") {
        true => ("ftp", "the schemes are s3://"),
        false => ("s3", "--features remote"),
    };
    let (home, url) = (TempDir::new().unwrap(), format!("{scheme}://me:hush@127.0.0.1/x"));
    for args in [&["count", &url][..], &["export", &source(), "--out", &url]] {
        let (code, printed) = run(&home, &[], args);
        assert!(code == 1 && printed.contains(advice) && !printed.contains("hush"), "{printed}");
    }
    for args in [
        ["graph", &source(), "--out", &url],
        ["prices", "aUSD.csv", "--out", &url],
        ["prices", &url, "--out", "prices.csv"],
    ] {
        let (code, printed) = run(&home, &[], &args);
        assert!(
            code == 2 && printed.contains("local path") && !printed.contains("hush"),
            "{printed}"
        );
    }
    assert!(!home.path().join(format!("{scheme}:")).exists());
}

#[cfg(feature = "remote")]
mod with_stores {
    use std::{fs, sync::Arc};

    use blkdat::{Options, Store};
    use blkdat_arrow::{Projection, Table, file::write_file};
    use blkdat_remote::RemoteStore;
    use blkdat_testkit::{Chain, Layout, Server};

    use super::*;

    /// The names and bytes of the files below a directory or a URL.
    fn files(server: &Server, root: &str) -> Vec<(String, Vec<u8>)> {
        let store = RemoteStore::new(server.settings.clone()).unwrap();
        let found = blkdat::expand_glob(&store, &format!("{root}/**/*")).unwrap().into_iter();
        let read = |file: blkdat::StoreEntry| {
            let mut bytes = vec![0; file.size as usize];
            store.open(&file).unwrap().read_all_at(&mut [(0, &mut bytes)]).unwrap();
            (file.path[root.len()..].to_owned(), bytes)
        };
        found.filter(|file| !file.is_dir && !file.path.ends_with("/lock")).map(read).collect()
    }

    #[test]
    fn the_environment_leads_to_the_same_count() {
        let home = TempDir::new().unwrap();
        let local = run(&home, &[], &["count", &source(), "--json"]);
        assert_eq!(local.0, 0);
        for server in Server::all().chain(Server::hdfs_name_service()) {
            let url = format!("{}/testdata", server.url);
            assert_eq!(run(&home, &server.settings, &["count", &url, "--json"]), local);
        }
    }

    #[test]
    fn a_store_option_goes_before_the_environment() {
        let Some(server) = Server::s3() else { return };
        let (home, url) = (TempDir::new().unwrap(), format!("{}/testdata", server.url));
        let wrong = [("aws_endpoint_url_s3", format!("{}/wrong", server.settings[0].1))];
        let variables = [&server.settings[..], &wrong].concat();
        assert_eq!(run(&home, &variables, &["count", &url]).0, 1);
        let option = format!("--store-option=endpoint={}", server.settings[0].1);
        assert_eq!(run(&home, &variables, &["count", &url, &option]).0, 0);
    }

    #[test]
    fn a_bad_store_option_is_wrong_usage() {
        for (option, advice) in [("regoin=hush", "did you mean region?"), ("hush", "KEY=VALUE")] {
            let args = ["count", &source(), "--store-option", option];
            let (code, printed) = run(&TempDir::new().unwrap(), &[], &args);
            assert!(
                code == 2 && printed.contains(advice) && !printed.contains("hush"),
                "{printed}"
            );
        }
    }

    #[test]
    fn an_export_to_a_url_equals_a_local_one_and_is_never_written_over() {
        for server in Server::all() {
            let (home, out) = (TempDir::new().unwrap(), server.scratch());
            let from = format!("{}/testdata", server.url);
            let export = |out: &str| run(&home, &server.settings, &["export", &from, "--out", out]);
            let local = home.path().join("out").display().to_string();
            assert_eq!(export(&out), (0, export(&local).1));
            let exported = files(&server, &out);
            assert!(exported.len() >= 6 && exported == files(&server, &local));

            let refusal = |out: &str, expected, cause| {
                let (code, printed) = export(out);
                assert!(code == expected && printed.contains(cause), "{printed}");
            };
            refusal(&out, 1, "holds an export already");
            assert!(files(&server, &out) == exported);
            let store = RemoteStore::new(server.settings.clone()).unwrap();
            store.remove(&format!("{out}/_manifest.json")).unwrap();
            refusal(&out, 1, "was cut off");
            assert_eq!(files(&server, &out).len(), exported.len() - 1);
            refusal(&format!("{from}/out"), 2, "inside the source");
        }
    }

    #[test]
    fn a_failed_export_takes_its_files_back() {
        let home = TempDir::new().unwrap();
        let mut chain = Chain::sample(1, 120);
        let last = chain.mine_spends(3).clone();
        let blocks = Layout::default().write(home.path().join("source"), chain.blocks());
        for server in Server::all() {
            let export = |out: &str| {
                run(&home, &server.settings, &["export", "source", "--split-size=4K", "--out", out])
            };
            let (whole, failed) = (server.scratch(), server.scratch());
            let place = &blocks.record(&last).block;
            let intact = fs::read(&place.path).unwrap();
            assert_eq!(export(&whole).0, 0);
            let ranges = files(&server, &format!("{whole}/blocks")).len();
            assert!(ranges > 1, "the damage must come after a commit");

            place.overwrite(place.length - 1, &[0x55]);
            let (code, printed) = export(&failed);
            assert!(code == 1 && printed.contains("merkle"), "{printed}");
            assert!(files(&server, &failed).is_empty());
            fs::write(&place.path, intact).unwrap();
        }
    }

    #[test]
    fn a_single_file_is_written_to_a_url() {
        for server in Server::all() {
            let (home, out) = (TempDir::new().unwrap(), server.scratch());
            let store = Arc::new(RemoteStore::new(server.settings.clone()).unwrap());
            let options = Options::new().cache_dir(home.path().into()).store(store);
            let chain = options.open([testdata()]).unwrap();
            let local = home.path().join("out").display().to_string();
            fs::create_dir(&local).unwrap();
            for directory in [&out, &local] {
                let table = Projection::new(Table::Blocks, None, &chain).unwrap();
                let path = format!("{directory}/blocks.parquet");
                assert_eq!(write_file(path, table.read(&chain).unwrap(), &options).unwrap(), 401);
            }
            assert!(files(&server, &out) == files(&server, &local));
        }
    }
}
