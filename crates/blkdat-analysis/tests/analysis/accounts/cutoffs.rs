use blkdat_analysis::{Cutoff, Query};
use blkdat_testkit::Chain;

use super::*;

const DAY: u32 = 86_400;
/// 2021-02-01, 00:00 UTC.
const FEBRUARY: u32 = 1_612_137_600;

fn date(text: &str) -> Cutoff {
    Cutoff::date(text).unwrap()
}

/// January ends after height 21, and its time runs back at 23. March has no block.
fn around_month_ends() -> Chain {
    let mut chain = Chain::sample(3, 20);
    let later = [FEBRUARY + 28 * DAY - 1, FEBRUARY + 60 * DAY];
    for time in [FEBRUARY - 1, FEBRUARY, FEBRUARY - 5].into_iter().chain(later) {
        chain.next_block().time(time).spends(3).mine();
    }
    chain
}

#[test]
fn several_cutoffs_give_what_each_gives_alone() {
    let (mut chain, mut stages, mut query) = (Chain::sample(4, 10), Vec::new(), Query::new());
    for _ in 0..4 {
        stages.push(chain.clone());
        (0..8).for_each(|_| _ = chain.mine_spends(4));
    }
    for stage in stages.iter().rev() {
        query = query.at(Cutoff::Height(stage.height()));
    }

    let source = Source::new(chain.blocks());
    let (all, top) = (source.accounts(query.clone()), source.accounts(query.funded(true).top(5)));
    for stage in &stages {
        let alone = Query::new().at(Cutoff::Height(stage.height()));
        let of_stage = |reader, columns: &str| -> Rows {
            let (rows, start) = (
                rows(reader, &format!("cutoff_height cutoff_date {columns}")),
                format!("{} null ", stage.height()),
            );
            rows.iter().filter_map(|row| Some(row.strip_prefix(&start)?.to_owned())).collect()
        };
        assert_eq!(of_stage(all.balances(None), BALANCE), true_balances(stage));
        assert_eq!(of_stage(all.utxos(None), UTXO), true_utxos(stage));
        let buckets = "width lower script_count balance";
        assert_eq!(
            of_stage(all.buckets(None), buckets),
            rows(source.accounts(alone.clone()).buckets(None), buckets)
        );
        assert_eq!(
            of_stage(top.balances(None), BALANCE),
            rows(source.accounts(alone.top(5)).balances(None), BALANCE)
        );
    }
}

#[test]
fn a_day_ends_before_the_first_block_of_a_later_day() {
    let source = Source::new(around_month_ends().blocks());
    for (day, height) in
        [("2021-01-30", 20), ("2021-01-31", 21), ("2021-02-01", 23), ("2021-04-01", 24)]
    {
        let metadata = source.accounts(Query::new().at(date(day))).metadata();
        assert_eq!([&metadata["date"], &metadata["height"]], [day, &height.to_string()]);
    }
    for day in ["2009-01-01", "2021-04-02"] {
        let error = Accounts::new(&source.chain(), Query::new().at(date(day))).unwrap_err();
        let expected = format!("the end of {day}; its blocks are from 2011-02-02 to 2021-04-02");
        assert!(error.to_string().contains(&expected), "{error}");
    }
    for text in ["21-01-31", "01/02/2021", "2021-02-30", ""] {
        assert!(Cutoff::date(text).unwrap_err().is_usage(), "{text}");
    }
}

#[test]
fn month_ends_are_those_that_the_chain_has_passed() {
    let source = Source::new(around_month_ends().blocks());
    let accounts = source.accounts(Query::new().at(Cutoff::MonthEnds).top(1));
    let rows = rows(accounts.balances(None), "cutoff_date cutoff_height");
    let expected = ["2020-12-31 20", "2021-01-31 21", "2021-02-28 24", "2021-03-31 24"];
    assert_eq!((rows[0].as_str(), &rows[3..]), ("2020-09-30 20", &expected.map(String::from)[..]));
}

#[test]
fn nothing_is_held_at_genesis() {
    let source = Source::new(Chain::sample(5, 3).blocks());
    let accounts = source.accounts(Query::new().at(Cutoff::Height(0)));
    for reader in [accounts.balances(None), accounts.utxos(None), accounts.buckets(None)] {
        assert_eq!(reader.unwrap().count(), 0);
    }
}
