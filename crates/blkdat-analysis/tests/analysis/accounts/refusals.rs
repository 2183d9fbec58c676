//! What would give a wrong answer is an error.

use arrow_array::RecordBatchReader;
use blkdat_analysis::{Cutoff, Error};
use blkdat_testkit::{Chain, bitcoin::OutPoint, output, seal, transaction};

use super::*;

fn first_error(reader: Result<AnalysisReader>) -> Error {
    let mut reader = reader.unwrap();
    let error = reader.find_map(Result::err).expect("an error").into();
    assert!(reader.next().is_none());
    error
}

#[test]
fn a_partial_history_is_refused_with_its_missing_range() {
    let chain = Chain::sample(7, 40);
    let pruned = Source::new(&chain.blocks()[25..]);
    let holed = Source::new(&[&chain.blocks()[..20], &chain.blocks()[30..]].concat());
    let by_date = Some(Cutoff::date("2020-09-13").unwrap());
    for (source, cutoff, missing) in [
        (&pruned, None, "heights 0-24"),
        (&pruned, Some(Cutoff::Height(10)), "heights 0-10"),
        (&pruned, by_date, "heights 0-24"),
        (&holed, Some(Cutoff::MonthEnds), "heights 20-29"),
        (&holed, Some(Cutoff::Height(45)), "heights 20-29, 41-45"),
    ] {
        let query = cutoff.into_iter().fold(Query::new(), Query::at);
        let error = Accounts::new(&source.chain(), query).unwrap_err();
        let expected = format!("does not have {missing}, and this job needs the whole history");
        assert!(error.to_string().contains(&expected) && !error.is_usage(), "{error}");
    }
    let before_the_hole = holed.accounts(Query::new().at(Cutoff::Height(19)));
    assert_eq!(rows(before_the_hole.balances(None), BALANCE), true_balances(&Chain::sample(7, 19)));
}

#[test]
fn options_that_contradict_the_job_are_wrong_usage() {
    let source = Source::new(Chain::sample(8, 5).blocks());
    let open = |options: Options| options.open([source.path()]).unwrap();
    let foreign = blkdat_analysis::AddressList::parse(["bc1pfeessrawgf"], blkdat::Network::Bitcoin);
    for (chain, query) in [
        (open(source.options().from_height(1)), Query::new()),
        (open(source.options().all_blocks(true)), Query::new()),
        (source.chain(), Query::new().min_balance(2).max_balance(1)),
        (source.chain(), Query::new().addresses(foreign.unwrap())),
    ] {
        assert!(Accounts::new(&chain, query).unwrap_err().is_usage());
    }
    assert!(source.accounts(Query::new().top(1)).buckets(None).unwrap_err().is_usage());
}

#[test]
fn an_altered_amount_fails_the_merkle_check() {
    let mut blocks = Chain::sample(9, 10).blocks().to_vec();
    blocks[6].block.txdata[0].output[0].value /= 2;
    let source = Source::new(&blocks);
    let accounts = source.accounts(Query::new());
    for reader in [accounts.balances(None), accounts.utxos(None), accounts.buckets(None)] {
        let error = first_error(reader);
        assert!(matches!(error, Error::Chain(blkdat::Error::Damaged { .. })), "{error}");
    }
}

#[test]
fn a_spend_of_nothing_is_an_error() {
    let mut chain = Chain::sample(10, 10);
    chain.mine_spends(1);
    let mut blocks = chain.blocks().to_vec();
    blocks[11].block.txdata[1].input[0].previous_output.vout = 999;
    seal(&mut blocks[11].block);
    let source = Source::without_undo(&blocks);
    let accounts = source.accounts(Query::new());
    for reader in [accounts.balances(None), accounts.utxos(None)] {
        assert!(matches!(first_error(reader), Error::NoSuchOutput { height: 11, .. }));
    }
}

#[test]
fn sums_past_64_bits_are_decimal_or_an_error() {
    let mut chain = Chain::new(11);
    for extra in 0..10 {
        let outputs = [output(10u64.pow(18), vec![0x51]), output(0, vec![0x6a, extra])];
        chain.next_block().coinbase(transaction([OutPoint::null()], outputs)).mine();
    }
    let source = Source::new(chain.blocks());
    let accounts = source.accounts(Query::new());
    let error = first_error(accounts.balances(None));
    assert!(error.to_string().starts_with("received is 10000000000000000000 in"), "{error}");
    assert_eq!(rows(accounts.balances(Some(&["utxo_count".into()])), "utxo_count"), ["10"]);

    let dogecoin = source.options().network(blkdat::Network::DogecoinRegtest);
    let accounts = Accounts::new(&dogecoin.open([source.path()]).unwrap(), Query::new()).unwrap();
    let schema = accounts.balances(None).unwrap().schema();
    assert_eq!(*schema.field_with_name("sent").unwrap().data_type(), DataType::Decimal128(38, 0));
    assert_eq!(rows(accounts.balances(None), BALANCE), true_balances(&chain));
}

#[test]
fn a_cancelled_job_ends_with_an_error() {
    let source = Source::new(Chain::sample(12, 60).blocks());
    let accounts = source.accounts(Query::new());
    let mut reader = accounts.balances(None).unwrap();
    reader.next_batch().unwrap();
    accounts.history().options().progress.cancel();
    assert!(matches!(first_error(Ok(reader)), Error::Chain(blkdat::Error::Cancelled)));
}
