//! Each option against the test kit's oracle.

use std::{cmp::Reverse, collections::BTreeMap};

use arrow_array::RecordBatchReader;
use blkdat_analysis::{Accounts, AddressList, Query};
use blkdat_testkit::{
    Chain,
    bitcoin::{OutPoint, PublicKey, ScriptBuf},
    output, transaction,
};

use super::*;

const COIN: u128 = 100_000_000;

fn number(row: &str, column: usize) -> i128 {
    row.split(' ').nth(column).unwrap().parse().unwrap()
}

/// Checks both tables against the true rows, as `choose` picks them by the amount's column.
fn check(source: &Source, chain: &Chain, query: Query, choose: impl Fn(Rows, usize) -> Rows) {
    let accounts = source.accounts(query);
    assert_eq!(rows(accounts.balances(None), BALANCE), choose(true_balances(chain), 3));
    assert_eq!(rows(accounts.utxos(None), UTXO), choose(true_utxos(chain), 4));
}

/// With equal amounts, and amounts of zero.
fn sample() -> Chain {
    let mut chain = Chain::sample(1, 60);
    chain.next_block().pay((0..20).map(|n| output(1000 * (n % 4), vec![1, n as u8]))).mine();
    chain
}

#[test]
fn all_rows_come_in_order_with_or_without_undo_files() {
    let chain = sample();
    for source in [Source::new(chain.blocks()), Source::without_undo(chain.blocks())] {
        check(&source, &chain, Query::new(), |rows, _| rows);
    }
}

#[test]
fn funded_and_a_range_with_both_ends() {
    let chain = sample();
    let source = Source::new(chain.blocks());
    for (query, range) in [
        (Query::new().funded(true), 1..=i128::MAX),
        (Query::new().min_balance(1000).max_balance(2000), 1000..=2000),
        (Query::new().max_balance(0), 0..=0),
    ] {
        check(&source, &chain, query, |mut rows, amount| {
            rows.retain(|row| range.contains(&number(row, amount)));
            assert!(!rows.is_empty());
            rows
        });
    }
}

#[test]
fn top_breaks_ties_in_the_usual_order() {
    let chain = sample();
    let source = Source::new(chain.blocks());
    for (count, most) in
        [(0, i128::MAX), (3, i128::MAX), (7, 3000), (100, i128::MAX), (u64::MAX, i128::MAX)]
    {
        check(&source, &chain, Query::new().top(count).max_balance(most), |mut rows, amount| {
            rows.retain(|row| number(row, amount) <= most);
            rows.sort_by_key(|row| Reverse(number(row, amount)));
            rows.truncate(count as usize);
            rows
        });
    }
}

#[test]
fn a_list_keeps_only_its_addresses() {
    let chain = sample();
    let scripts = chain.balances().into_keys().filter(|script| address_of(script).is_some());
    let scripts: Vec<_> = scripts.step_by(3).collect();
    let addresses = scripts.iter().filter_map(|script| address_of(script));
    let query =
        Query::new().addresses(AddressList::parse(addresses, blkdat::Network::Regtest).unwrap());
    let listed = |mut rows: Rows, _| {
        let is_listed = |cell: &str| scripts.iter().any(|script| script.to_hex_string() == cell);
        rows.retain(|row| row.split(' ').any(is_listed));
        assert!(!rows.is_empty());
        rows
    };
    let source = Source::new(chain.blocks());
    check(&source, &chain, query.clone(), listed);
    for with_undo in [true, false] {
        let from_parts = balances_from_parts(&source.accounts(query.clone()), with_undo);
        assert_eq!(from_parts, listed(true_balances(&chain), 0));
    }
}

#[test]
fn pubkey_coins_join_their_legacy_address_only_on_request() {
    let key: PublicKey =
        "0279be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798".parse().unwrap();
    let (bare, legacy) = (ScriptBuf::new_p2pk(&key), ScriptBuf::new_p2pkh(&key.pubkey_hash()));
    let mut chain = Chain::sample(2, 5);
    let payments = [output(1, bare.clone()), output(20, bare.clone()), output(300, legacy.clone())];
    let txid = chain.next_block().pay(payments).mine().block.txdata[1].compute_txid();
    let spend = transaction([OutPoint::new(txid, 0)], [output(1, vec![0x51])]);
    chain.next_block().transaction(spend).mine();

    let (source, address) = (Source::new(chain.blocks()), address_of(&legacy).unwrap());
    let query =
        Query::new().addresses(AddressList::parse([&address], blkdat::Network::Regtest).unwrap());
    let apart = source.accounts(query.clone());
    assert_eq!(rows(apart.balances(None), BALANCE), [format!("{legacy:x} 300 0 300 1 6 6")]);
    assert_eq!(rows(apart.utxos(None), "value"), ["300"]);

    let merged = source.accounts(query.merge_pubkeys(true));
    let expected = [format!("{legacy:x} 321 1 320 2 6 7")];
    assert_eq!(rows(merged.balances(None), BALANCE), expected);
    assert_eq!(balances_from_parts(&merged, true), expected);
    assert_eq!(balances_from_parts(&merged, false), expected);
    assert_eq!(
        rows(merged.utxos(None), "value script_type address"),
        [format!("20 pubkey {address}"), format!("300 pubkeyhash {address}")]
    );
    let everything = source.accounts(Query::new().merge_pubkeys(true));
    assert!(!rows(everything.balances(None), "script_type").contains(&"pubkey".into()));
}

#[test]
fn buckets_count_each_funded_script_once_on_each_scale() {
    let mut chain = sample();
    let edges = [1, 9, 10, COIN - 1, COIN, 10 * COIN, 1000 * COIN - 1, 1000 * COIN, 12_345 * COIN];
    let payments = (0..).zip(edges).map(|(n, value)| output(value as u64, vec![2, n, n]));
    chain.next_block().coinbase(transaction([OutPoint::null()], payments)).mine();

    let mut expected = Rows::new();
    for coins in [Some(1000), Some(100), Some(10), Some(1), None] {
        let mut buckets = BTreeMap::<_, [u128; 3]>::new();
        for (script, sums) in chain.balances().iter().filter(|(_, sums)| sums.balance > 0) {
            let bounds = match coins.map(|coins| coins * COIN) {
                Some(width) => (
                    sums.balance - sums.balance % width,
                    sums.balance - sums.balance % width + width,
                ),
                None => {
                    let digits = sums.balance.to_string().len() as u32;
                    (10u128.pow(digits - 1), 10u128.pow(digits))
                }
            };
            let [scripts, addresses, balance] = buckets.entry(bounds).or_default();
            *scripts += 1;
            *addresses += u128::from(address_of(script).is_some());
            *balance += sums.balance;
        }
        let width = coins.map_or("null".into(), |coins| (coins * COIN).to_string());
        for ((lower, upper), [scripts, addresses, balance]) in buckets {
            expected.push(format!("{width} {lower} {upper} {scripts} {addresses} {balance}"));
        }
    }
    let source = Source::new(chain.blocks());
    let columns = "width lower upper script_count address_count balance";
    assert_eq!(rows(source.accounts(Query::new()).buckets(None), columns), expected);
}

#[test]
fn a_reader_has_the_chosen_columns_the_metadata_and_totals() {
    let chain = sample();
    let source = Source::new(chain.blocks());
    let accounts = Accounts::new(&source.chain(), Query::new()).unwrap();
    let mut reader = accounts.balances(Some(&["balance".into(), "address".into()])).unwrap();
    let (schema, truth) = (reader.schema(), chain.totals());
    assert!(schema.fields().iter().map(|field| field.name()).eq(["balance", "address"]));
    let metadata = ["network", "height", "block_hash"].map(|key| schema.metadata()[key].clone());
    assert_eq!(metadata, ["regtest", "61", &truth.tip]);

    assert!(reader.by_ref().all(|batch| batch.unwrap().schema() == schema));
    let totals = reader.totals();
    assert_eq!(
        totals.utxos.zip(totals.utxo_value),
        Some((truth.utxos as i64, truth.utxo_value as i128))
    );

    let error = accounts.utxos(Some(&["adress".into()])).unwrap_err();
    assert!(error.is_usage() && error.to_string().ends_with("the nearest is address"), "{error}");
}
