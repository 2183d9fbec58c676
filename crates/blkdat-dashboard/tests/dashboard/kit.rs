//! A server in this process, and a client for it.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use blkdat::{Options, Progress};
use blkdat_dashboard::{Dashboard, Result};
use blkdat_testkit::{BlocksDir, Chain, Layout, bitcoin::Script};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::{Agent, Body, http::Response};

use crate::description::{DESCRIPTION, check, operation};

/// A source, and a cache directory that outlives its servers.
pub struct Scene {
    pub home: TempDir,
    pub source: BlocksDir,
}

impl Scene {
    pub fn new(chain: &Chain) -> Self {
        Self::laid_out(chain, Layout { max_file_size: 20_000, ..Layout::default() })
    }

    pub fn laid_out(chain: &Chain, layout: Layout) -> Self {
        let home = tempfile::tempdir().unwrap();
        Self { source: layout.write(home.path().join("blocks"), chain.blocks()), home }
    }

    pub fn serve(&self) -> Served {
        Served::new(self.source.path(), self.home.path(), |dashboard| dashboard).unwrap()
    }
}

pub struct Served {
    pub url: String,
    agent: Agent,
    notes: Arc<Mutex<String>>,
    progress: Progress,
    thread: Option<JoinHandle<Result<()>>>,
}

impl Served {
    pub fn new(
        source: &Path,
        cache: &Path,
        set: impl FnOnce(Dashboard) -> Dashboard,
    ) -> Result<Self> {
        // So little memory that the builds spill.
        let options = Options::new().cache_dir(cache.into()).memory_limit(256 << 10);
        let (progress, notes) = (options.progress.clone(), Arc::new(Mutex::new(String::new())));
        let kept = notes.clone();
        let note = move |note: &str| kept.lock().unwrap().extend([note, "\n"]);
        let server = set(Dashboard::new([source], options).port(0).notes(note)).open()?;
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let url = server.url().trim_end_matches('/').into();
        Ok(Self { url, agent, notes, progress, thread: Some(thread::spawn(|| server.run())) })
    }

    pub fn builds(&self) -> usize {
        self.notes.lock().unwrap().matches("building the store").count()
    }

    pub fn request(&self, path: &str, headers: &[(&str, &str)]) -> Response<Body> {
        let request = self.agent.get(format!("{}{path}", self.url));
        headers
            .iter()
            .fold(request, |request, &(name, value)| request.header(name, value))
            .call()
            .unwrap()
    }

    pub fn text(&self, path: &str) -> (u16, String) {
        let mut response = self.request(path, &[]);
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    pub fn get(&self, path: &str) -> Value {
        let (status, text) = self.text(path);
        assert_eq!(status, 200, "{path}: {text}");
        let value = serde_json::from_str(&text).unwrap();
        let schema = &operation(path)["responses"]["200"]["content"]["application/json"]["schema"];
        check(schema, &value).unwrap_or_else(|misfit| panic!("{path}: {misfit}"));
        value
    }

    #[track_caller]
    pub fn refuses(&self, path: &str, status: u16, reason: &str) {
        let (given, text) = self.text(path);
        assert!(given == status && text.contains(reason), "{path}: {given} {text}");
        let schema = &DESCRIPTION["components"]["schemas"]["Error"];
        check(schema, &serde_json::from_str(&text).unwrap()).unwrap();
    }

    /// All pages of a list, by offset or by cursor.
    pub fn rows(&self, path: &str, limit: usize) -> Vec<Value> {
        let (mut rows, mut next) = (Vec::new(), String::new());
        let join = if path.contains('?') { '&' } else { '?' };
        loop {
            let page = self.get(&format!("{path}{join}limit={limit}{next}"));
            rows.extend_from_slice(page["rows"].as_array().unwrap());
            next = match (page["next"].as_str(), page["total"].as_u64()) {
                (Some(cursor), _) => format!("&cursor={cursor}"),
                (_, Some(total)) if total > rows.len() as u64 => format!("&offset={}", rows.len()),
                _ => return rows,
            };
        }
    }

    pub fn until(&self, holds: impl Fn(&Value) -> bool) {
        let start = Instant::now();
        while !holds(&self.get("/api/status")) {
            assert!(start.elapsed() < Duration::from_secs(120), "{}", self.notes.lock().unwrap());
            thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn reach(&self, chain: &Chain) {
        self.until(|status| status["tip"]["block_hash"] == chain.tip().hash().to_string());
    }

    /// All that the API tells of the blocks, transactions and scripts of some chains, be it 404.
    pub fn everything(&self, chains: &[&Chain]) -> Vec<Value> {
        let mut all = vec![self.get("/api/status"), json!(self.rows("/api/blocks", 1000))];
        all.push(json!(self.rows("/api/balances", 1000)));
        all.extend(
            [1000, 100, 10, 1].map(|width| self.get(&format!("/api/buckets?width={width}"))),
        );
        let from = all[0]["last_time"].as_u64().unwrap() - 9 * 86_400;
        for metric in ["blocks", "transactions", "new_coins", "volume", "fees"] {
            all.extend(
                ["minute", "hour", "day"]
                    .map(|by| self.get(&format!("/api/series/{metric}?by={by}&from={from}"))),
            );
        }
        let mut paths = std::collections::BTreeSet::new();
        for block in chains.iter().flat_map(|chain| chain.blocks()) {
            paths.insert(format!("/api/block/{}", block.hash()));
            for tx in &block.block.txdata {
                paths.insert(format!("/api/transaction/{}", tx.compute_txid()));
                let accounts = tx.output.iter().map(|output| account(&output.script_pubkey));
                paths
                    .extend(accounts.flat_map(|path| [format!("{path}/history?limit=1000"), path]));
            }
        }
        all.extend(paths.iter().map(|path| json!([path, self.text(path)])));
        all
    }

    /// Compares with a server whose store is built from nothing but the last of the chains.
    pub fn equals_a_fresh_one(&self, chains: &[&Chain]) {
        let scene = Scene::new(chains.last().unwrap());
        for (ours, fresh) in self.everything(chains).iter().zip(scene.serve().everything(chains)) {
            assert_eq!(*ours, fresh);
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.progress.cancel();
        self.thread.take().unwrap().join().unwrap().unwrap();
    }
}

pub fn account(script: &Script) -> String {
    format!("/api/address/script:{}", script.to_hex_string())
}

pub fn json_rows(batch: &arrow_array::RecordBatch) -> Vec<Value> {
    let lines = blkdat_arrow::file::json_lines(batch).unwrap();
    serde_json::Deserializer::from_slice(&lines).into_iter().map(Result::unwrap).collect()
}
