//! A server on loopback with the replies of Bitcoin Core 28: JSON-RPC 2.0, `getblock` at verbosity
//! 3, a plain 503 for a full queue, and error -28 while it warms up.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

use blkdat_live::Follow;
use blkdat_testkit::{
    Chain, MinedBlock,
    bitcoin::{OutPoint, Transaction, TxOut, consensus::encode::serialize_hex},
};
use serde_json::{Value, json};

/// The time at which everything entered the mempool, if a test sets no other.
const LONG_AGO: i64 = 1_600_000_000;

pub enum Fault {
    FullQueue,
    WarmingUp,
    Garbage,
}

pub struct State {
    pub chain: Chain,
    pub stale: Vec<MinedBlock>,
    pub mempool: Vec<Transaction>,
    pub entry_time: i64,
    pub pruned_below: u32,
    pub version: u32,
    /// Each takes the place of one answer.
    pub faults: VecDeque<Fault>,
}

pub struct BitcoinCore {
    url: String,
    state: Arc<Mutex<State>>,
}

impl BitcoinCore {
    pub fn start(chain: &Chain) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://me:secret@{}", listener.local_addr().unwrap());
        let (stale, mempool, faults) = Default::default();
        let state = State {
            chain: chain.clone(),
            stale,
            mempool,
            entry_time: LONG_AGO,
            pruned_below: 0,
            version: 280_000,
            faults,
        };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        thread::spawn(move || {
            listener.incoming().for_each(|stream| drop(serve(stream.unwrap(), &shared)))
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn follow(&self) -> Follow {
        Follow::new(&self.url).poll_interval(std::time::Duration::from_millis(5))
    }
}

fn serve(stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("content-length: ").unwrap_or("0").parse().unwrap()];
    reader.read_exact(&mut body)?;
    let calls: Vec<Value> = serde_json::from_slice(&body)?;

    let mut state = state.lock().unwrap();
    let (status, answer) = match state.faults.pop_front() {
        _ if header("authorization: ") != Some("Basic bWU6c2VjcmV0") => (401, String::new()),
        Some(Fault::FullQueue) => (503, "Work queue depth exceeded".into()),
        Some(Fault::Garbage) => (200, "<html>".into()),
        fault => {
            let reply = |call: &Value| {
                assert_eq!(call["jsonrpc"], "2.0");
                let answer = state.answer(call["method"].as_str().unwrap(), &call["params"]);
                match fault.as_ref().map_or(answer, |_| Err((-28, "Loading block index…"))) {
                    Ok(result) => json!({"jsonrpc": "2.0", "result": result, "id": call["id"]}),
                    Err((code, message)) => {
                        json!({"jsonrpc": "2.0", "error": {"code": code, "message": message}, "id": call["id"]})
                    }
                }
            };
            let replies = Value::from_iter(calls.iter().map(reply)).to_string();
            (200, replies.replace("\"<", "").replace(">\"", ""))
        }
    };
    let head = format!(
        "HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        answer.len()
    );
    (&stream).write_all((head + &answer).as_bytes())
}

/// The brackets go, with their quotes, when the reply is sent: an amount has eight places.
fn describe(output: &TxOut, mut fields: Value) -> Value {
    let satoshis = output.value.to_sat();
    fields["value"] = json!(format!("<{}.{:08}>", satoshis / 100_000_000, satoshis % 100_000_000));
    fields["scriptPubKey"] = json!({"hex": output.script_pubkey.to_hex_string()});
    fields
}

impl State {
    fn answer(&self, method: &str, params: &Value) -> Result<Value, (i32, &'static str)> {
        let (tip, best) = (self.chain.height(), self.chain.tip().hash().to_string());
        let block = || {
            let mut blocks = self.chain.blocks().iter().chain(&self.stale);
            blocks
                .find(|block| params[0] == block.hash().to_string())
                .ok_or((-5, "Block not found"))
        };
        let txid = |tx: &Transaction| tx.compute_txid().to_string();
        let unconfirmed = || {
            self.mempool.iter().find(|tx| params[0] == txid(tx)).ok_or((-5, "No such transaction"))
        };
        Ok(match method {
            "uptime" => json!(1),
            "getnetworkinfo" => json!({"version": self.version}),
            "getbestblockhash" => json!(best),
            "getblockchaininfo" => {
                json!({"blocks": tip, "bestblockhash": best, "initialblockdownload": false})
            }
            "getblockhash" => {
                json!(self.chain.block(params[0].as_u64().unwrap() as u32).hash().to_string())
            }
            "getblockheader" => self.header(block()?),
            "getblock" if block()?.height < self.pruned_below => {
                return Err((-1, "Block not available (pruned data)"));
            }
            "getblock" if params[1] == 0 => json!(serialize_hex(&block()?.block)),
            "getblock" => {
                assert_eq!(params[1], 3);
                let input = |coin: &blkdat_testkit::Coin| {
                    let fields = json!({"generated": coin.is_coinbase, "height": coin.height});
                    json!({"prevout": describe(&coin.output, fields)})
                };
                let spent = block()?
                    .spent
                    .iter()
                    .map(|coins| json!({"vin": Value::from_iter(coins.iter().map(input))}));
                json!({"tx": Value::from_iter([json!({"vin": [{"coinbase": "00"}]})].into_iter().chain(spent))})
            }
            "getmempoolinfo" => {
                let bytes: usize = self.mempool.iter().map(Transaction::vsize).sum();
                json!({"loaded": true, "size": self.mempool.len(), "bytes": bytes, "usage": 0, "total_fee": "<0.00000000>"})
            }
            "getrawmempool" => {
                json!({"txids": Value::from_iter(self.mempool.iter().map(txid)), "mempool_sequence": 1})
            }
            "getrawtransaction" => json!(serialize_hex(unconfirmed()?)),
            "getmempoolentry" => unconfirmed().map(|_| json!({"time": self.entry_time}))?,
            "gettxout" => {
                let outpoint: OutPoint =
                    format!("{}:{}", params[0].as_str().unwrap(), params[1]).parse().unwrap();
                self.chain.utxos().get(&outpoint).map_or(Value::Null, |coin| {
                    describe(
                        &coin.output,
                        json!({"bestblock": best, "confirmations": tip + 1 - coin.height}),
                    )
                })
            }
            _ => return Err((-32601, "Method not found")),
        })
    }

    fn header(&self, block: &MinedBlock) -> Value {
        let (blocks, height) = (self.chain.blocks(), block.height as usize);
        let is_best = blocks.get(height).is_some_and(|best| best.hash() == block.hash());
        let ancestry = || blocks.iter().take(height).chain([block]).map(|each| each.block.header);
        let mut times: Vec<_> = ancestry().rev().take(11).map(|header| header.time).collect();
        times.sort_unstable();
        let work = ancestry().map(|header| header.work()).reduce(|a, b| a + b).unwrap();
        json!({
            "height": height,
            "confirmations": if is_best { (blocks.len() - height) as i64 } else { -1 },
            "mediantime": times[times.len() / 2],
            "chainwork": const_hex::encode(work.to_be_bytes()),
            "previousblockhash": (height > 0).then(|| block.block.header.prev_blockhash.to_string()),
            "nextblockhash": blocks.get(height + 1).filter(|_| is_best).map(|next| next.hash().to_string()),
        })
    }
}
