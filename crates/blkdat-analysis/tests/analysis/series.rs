use blkdat::{Network, Options};
use blkdat_analysis::{Error, Period, series};
use blkdat_testkit::{Chain, bitcoin::OutPoint, output, transaction};

use crate::accounts::{Source, rows};

const NOON: u32 = 1_700_049_600;
const COIN: u64 = 100_000_000;

fn by(chain: &blkdat::Chain, period: Period, columns: &str) -> Vec<String> {
    rows(series(chain, period, None), columns)
}

/// Blocks 1 to `count`, an hour apart from noon on.
fn hourly(count: u32) -> Chain {
    let mut chain = Chain::new(1);
    for hour in 0..count {
        chain.next_block().time(NOON + 3_600 * hour).mine();
    }
    chain
}

fn partial_heights(chain: &blkdat::Chain) -> Vec<u32> {
    let rows = by(chain, Period::Hour, "partial first_height");
    rows.iter().filter_map(|row| row.strip_prefix("true ")?.parse().ok()).collect()
}

#[test]
fn a_period_sums_its_blocks_even_where_times_run_backwards() {
    let mut chain = hourly(4);
    // Each is 61 bytes, and leaves 61, 122, 244 and 610 satoshis.
    let [a, b, c, d] = [1, 2, 4, 10].map(|rate| {
        transaction([chain.take_coin().0], [output(50 * COIN - 61 * rate, vec![0x51])])
    });
    let start = NOON + 86_400;
    chain.next_block().time(start + 59).transaction(d).transaction(a).mine();
    chain.next_block().time(start + 60).mine();
    let modest = transaction([OutPoint::null()], [output(COIN, vec![0x6a])]);
    chain.next_block().time(start).coinbase(modest).transaction(c).transaction(b).mine();

    for source in [Source::new(chain.blocks()), Source::without_undo(chain.blocks())] {
        let chain = source.chain().heights(5..);
        let counts = "time first_height last_height block_count transaction_count outputs_nulldata";
        let expected = [format!("{start} 5 7 2 6 2"), format!("{} 6 6 1 1 1", start + 60)];
        assert_eq!(by(&chain, Period::Minute, counts), expected);
        assert_eq!(
            by(&chain, Period::Minute, "subsidy new_coins volume fees"),
            ["10000000000 5099999634 19999998963 1037", "5000000000 5000000000 0 0"]
        );
        assert_eq!(
            by(&chain, Period::Minute, "mean_fee_rate min_fee_rate median_fee_rate max_fee_rate"),
            ["4.25 1 3 10", "null null null null"]
        );
        assert_eq!(by(&chain, Period::Day, "time block_count"), [format!("{} 3", start - 43_200)]);
    }
}

#[test]
fn periods_that_later_blocks_can_still_join_are_partial() {
    let source = Source::new(hourly(30).blocks());
    // The next block must only be later than the median of the last eleven.
    assert_eq!(partial_heights(&source.chain()), [25, 26, 27, 28, 29, 30]);
}

#[test]
fn periods_around_a_hole_and_at_a_pruned_start_are_partial() {
    let chain = hourly(80);
    let source = Source::new(&[&chain.blocks()[10..=39], &chain.blocks()[45..]].concat());
    let expected: Vec<_> = (10..=17).chain(34..=39).chain(45..=52).chain(75..=80).collect();
    assert_eq!(partial_heights(&source.chain()), expected);
}

#[test]
fn a_selection_makes_partial_only_the_periods_that_it_cuts() {
    let mut chain = hourly(10);
    chain.next_block().time(NOON + 3_600 * 7 + 1).mine();
    for hour in 12..30 {
        chain.next_block().time(NOON + 3_600 * hour).mine();
    }
    assert_eq!(partial_heights(&Source::new(chain.blocks()).chain().heights(3..=10)), [8]);
}

#[test]
fn what_depends_on_absent_outputs_is_null() {
    let mut chain = hourly(3);
    chain.next_block().time(NOON + 86_400).spends(2).mine();
    let source = Source::without_undo(&chain.blocks()[4..]);
    let mut reader = series(&source.chain(), Period::Day, None).unwrap();
    let columns = "partial transaction_count fees new_coins median_fee_rate";
    assert_eq!(crate::accounts::rows_of(&mut reader, columns), ["true 3 null null null"]);
    assert!(reader.totals().unknown_spent_outputs > Some(0));
}

#[test]
fn a_sum_past_64_bits_is_an_error_or_a_decimal() {
    let mut chain = Chain::new(1);
    let huge = || output(6_000_000_000 * 10 * COIN, vec![0x51]);
    chain.next_block().coinbase(transaction([OutPoint::null()], [huge(), huge()])).mine();
    let source = Source::new(chain.blocks());
    let error = series(&source.chain(), Period::Day, None).unwrap().next_batch().unwrap_err();
    assert!(matches!(error, Error::SumTooLarge { .. }), "{error}");
    let chain = source.options().network(Network::DogecoinRegtest).open([source.path()]).unwrap();
    assert_eq!(by(&chain, Period::Day, "new_coins")[1], "12000000000000000000");
}

#[test]
fn stale_blocks_are_refused() {
    let source = Source::new(hourly(2).blocks());
    let chain = Options::all_blocks(source.options(), true).open([source.path()]).unwrap();
    assert!(series(&chain, Period::Day, None).unwrap_err().is_usage());
}
