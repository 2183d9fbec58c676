use std::collections::{HashMap, HashSet};

use bitcoin::{OutPoint, ScriptBuf, script::Builder};
use blkdat_testkit::{Balance, Chain, output, transaction};

#[test]
fn blocks_are_valid_and_totals_equal_a_replay() {
    let chain = Chain::sample(1, 160);
    let (mut coins, mut minted, mut in_block_spends) = (HashMap::new(), 0, 0);
    for (parent, mined) in chain.blocks().iter().zip(&chain.blocks()[1..]) {
        let block = &mined.block;
        assert_eq!(block.header.prev_blockhash, parent.hash());
        assert!(block.header.validate_pow(parent.block.header.target()).is_ok());
        assert!(block.check_merkle_root() && block.check_witness_commitment());
        let height = Builder::new().push_int(mined.height.into());
        assert!(block.txdata[0].input[0].script_sig.as_bytes().starts_with(height.as_bytes()));
        for (index, tx) in block.txdata.iter().enumerate() {
            for (input, coin) in
                tx.input.iter().zip(index.checked_sub(1).map_or(&[][..], |at| &mined.spent[at]))
            {
                let made = (&coin.output, coin.height, coin.is_coinbase);
                assert_eq!(coins.remove(&input.previous_output), Some(made));
                in_block_spends += usize::from(coin.height == mined.height);
            }
            let txid = tx.compute_txid();
            for (vout, output) in (0..).zip(&tx.output) {
                if !output.script_pubkey.is_op_return() {
                    coins.insert(OutPoint { txid, vout }, (output, mined.height, index == 0));
                }
            }
        }
        minted += 5_000_000_000 >> (mined.height / 150);
    }

    let totals = chain.totals();
    let transactions = || chain.blocks().iter().flat_map(|mined| &mined.block.txdata);
    assert_eq!(totals.transactions, transactions().count() as u64);
    assert_eq!(totals.inputs, transactions().flat_map(|tx| &tx.input).count() as u64);
    assert_eq!(totals.outputs, transactions().flat_map(|tx| &tx.output).count() as u64);
    assert_eq!((totals.utxos, totals.utxo_value), (coins.len() as u64, minted));
    assert_eq!(chain.balances().values().map(|entry| entry.balance).sum::<u128>(), minted);
    assert!(totals.fees > 0 && in_block_spends > 0);
}

#[test]
fn a_seed_fixes_the_chain_and_clones_fork_it() {
    let mut chain = Chain::sample(7, 10);
    assert_eq!(chain.blocks(), Chain::sample(7, 10).blocks());
    let (mut left, mut right) = (chain.clone(), chain.clone());
    let tips = [&mut chain, &mut left, &mut right].map(|fork| fork.mine_spends(0).hash());
    assert_eq!(HashSet::from(tips).len(), 3);
    assert_eq!(left.block(10), right.block(10));
}

#[test]
fn the_callers_coins_are_left_to_the_caller() {
    let script = ScriptBuf::from(vec![0x51]);
    let mut chain = Chain::sample(3, 5);
    let paid = chain.next_block().pay([700, 50].map(|value| output(value, script.clone()))).mine();
    let outpoint = OutPoint { txid: paid.block.txdata[1].compute_txid(), vout: 0 };
    chain.mine_spends(50);
    chain.next_block().transaction(transaction([outpoint], [output(1, vec![0x52])])).mine();
    let expected = Balance {
        received: 750,
        sent: 700,
        balance: 50,
        utxo_count: 1,
        first_height: 6,
        last_height: 8,
    };
    assert_eq!(chain.balances()[&script], expected);
}

#[test]
fn a_repeated_coinbase_overwrites_the_first() {
    let coinbase = transaction([OutPoint::null()], [output(50, vec![0x51])]);
    let mut chain = Chain::new(1);
    chain.next_block().coinbase(coinbase.clone()).mine();
    chain.next_block().coinbase(coinbase).mine();
    assert_eq!(chain.balances().values().map(|entry| entry.received).collect::<Vec<_>>(), [50]);
}
