//! Shares an amount in proportion, to the satoshi.

/// Takes `amount` out of `claims`, from each in proportion to its size, and reports each share.
///
/// `total` is the sum of the claims, none of which is negative, and `amount` is at most that.
/// Rounding the running sum, not each share, makes the shares add up to `amount` and keeps each
/// within its claim. When the senders of a transaction take their turns, the last leaves nothing.
pub(super) fn take_shares(
    amount: i64,
    total: i64,
    claims: &mut [i64],
) -> impl Iterator<Item = i64> + '_ {
    let (mut claimed, mut given) = (0, 0);
    claims.iter_mut().map(move |claim| {
        claimed += *claim;
        let due = match amount == total {
            true => claimed,
            false => (amount as u128 * claimed as u128 / total as u128) as i64,
        };
        let share = due - std::mem::replace(&mut given, due);
        *claim -= share;
        share
    })
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_sender_and_every_claim_comes_out_exactly(
            amounts in vec(prop_oneof![0..4i64, 0..i64::MAX / 16], 1..12),
            cuts in vec(0.0..1.0f64, 0..12),
        ) {
            let whole: i64 = amounts.iter().sum();
            let mut ends: Vec<_> = cuts.iter().map(|cut| whole.min((cut * whole as f64) as i64)).collect();
            ends.extend([0, whole]);
            ends.sort_unstable();
            let original: Vec<_> = ends.array_windows().map(|[from, to]| to - from).collect();

            let (mut claims, mut total) = (original.clone(), whole);
            for &amount in &amounts {
                let shares: Vec<_> = take_shares(amount, total, &mut claims).collect();
                prop_assert_eq!(shares.iter().sum::<i64>(), amount);
                for (&share, &claim) in shares.iter().zip(&original) {
                    let error = i128::from(share) * i128::from(whole) - i128::from(amount) * i128::from(claim);
                    prop_assert!(share >= 0 && error.abs() <= amounts.len() as i128 * i128::from(whole));
                }
                total -= amount;
            }
            prop_assert!(claims.iter().all(|&claim| claim == 0));
        }
    }
}
