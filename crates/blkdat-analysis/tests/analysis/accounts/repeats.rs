//! Coinbases that are mined more than once, as two were before BIP30.

use blkdat_analysis::{Cutoff, Query};
use blkdat_testkit::{Chain, bitcoin::OutPoint, output, transaction};

use super::*;

#[test]
fn a_repeat_overwrites_what_was_not_spent_before_it() {
    let coinbase = transaction([OutPoint::null()], [output(50, vec![0x51]), output(7, vec![0x52])]);
    let other = transaction([OutPoint::null()], [output(9, vec![0x53])]);
    let spend = |index, value| {
        transaction([OutPoint::new(coinbase.compute_txid(), index)], [output(value, vec![0x54])])
    };
    let (mut chain, mut stages) = (Chain::sample(6, 3), Vec::new());
    for (mined, spent) in [
        (Some(&coinbase), None),
        (Some(&other), None),
        (None, Some(spend(1, 1))),
        (Some(&coinbase), None),
        (Some(&other), None),
        (Some(&coinbase), None),
        (None, Some(spend(0, 2))),
    ] {
        let draft =
            mined.cloned().into_iter().fold(chain.next_block(), |draft, tx| draft.coinbase(tx));
        spent.into_iter().fold(draft, |draft, tx| draft.transaction(tx)).mine();
        stages.push(chain.clone());
    }
    assert_eq!(chain.balances()[Script::from_bytes(&[0x53])].first_height, 8);

    for with_undo in [true, false] {
        let source = if with_undo { Source::new } else { Source::without_undo }(chain.blocks());
        let cutoffs = stages.iter().map(|stage| Cutoff::Height(stage.height()));
        let all = source.accounts(cutoffs.clone().fold(Query::new(), Query::at));
        let balances = rows(all.balances(None), &format!("{BALANCE} cutoff_height"));
        let utxos = rows(all.utxos(None), &format!("{UTXO} cutoff_height"));
        for (stage, cutoff) in stages.iter().zip(cutoffs) {
            let end = format!(" {}", stage.height());
            let of_stage = |rows: &Rows| -> Rows {
                rows.iter().filter_map(|row| Some(row.strip_suffix(&end)?.to_owned())).collect()
            };
            assert_eq!(of_stage(&balances), true_balances(stage), "{cutoff:?}");
            assert_eq!(of_stage(&utxos), true_utxos(stage), "{cutoff:?}");

            let alone = source.accounts(Query::new().at(cutoff));
            assert_eq!(rows(alone.balances(None), BALANCE), true_balances(stage), "{cutoff:?}");
            assert_eq!(balances_from_parts(&alone, with_undo), true_balances(stage), "{cutoff:?}");
        }
    }
}
