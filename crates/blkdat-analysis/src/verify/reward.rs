//! What a coinbase may claim.

use blkdat::{BlockRecord, Spends};

use super::{UNKNOWN_NETWORK, report::Verdict};

/// `None` if the verdict depends on spent outputs that are unknown.
///
/// Litecoin's extension block needs no rule of its own: its fees are those of the transaction that
/// carries its coins over.
pub(super) fn check(block: &BlockRecord, spends: Option<&Spends<'_>>) -> Option<Verdict> {
    let Some(network) = block.info().network else {
        return Some(Verdict::Unchecked(UNKNOWN_NETWORK));
    };
    let Some(height) = block.height() else {
        return Some(Verdict::Unchecked("the height is unknown"));
    };
    if block.coinbase().outputs().any(|output| output.value() < 0) {
        return Some(Verdict::Failed("its coinbase pays a negative amount".into()));
    }

    let (mut fees, mut knows_all_fees) = (0, true);
    for index in 1..block.transaction_count() {
        match spends.and_then(|spends| spends.fee(index)) {
            Some(fee @ ..0) => {
                let cause =
                    format!("transaction {index} pays {} satoshis more than it spends", -fee);
                return Some(Verdict::Failed(cause));
            }
            Some(fee) => fees += fee,
            None => knows_all_fees = false,
        }
    }
    let subsidy = network.subsidy(height, block.header().previous_block_hash());
    let claim = block.coinbase().output_value();
    if claim <= i128::from(subsidy) + fees {
        return Some(Verdict::Passed);
    }
    knows_all_fees.then(|| {
        Verdict::Failed(format!(
            "its coinbase claims {claim} satoshis, but the subsidy is {subsidy} and the fees are {fees}"
        ))
    })
}
