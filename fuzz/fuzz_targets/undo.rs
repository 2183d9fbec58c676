//! Any bytes as the payload of an undo record, against a plain decoder of the format.

#![no_main]

use bitcoin::{
    PubkeyHash, ScriptBuf, ScriptHash, VarInt, consensus::Decodable, hashes::Hash,
    secp256k1::PublicKey,
};
use blkdat::{BlockUndo, Network, write_coin, write_count};
use libfuzzer_sys::fuzz_target;

#[derive(Debug, PartialEq)]
struct Coin {
    height: Option<u32>,
    is_coinbase: bool,
    value: i64,
    script: Vec<u8>,
}

fuzz_target!(|bytes: &[u8]| {
    let ours = BlockUndo::parse(bytes, Some(Network::Bitcoin)).ok().map(|undo| coins_of(&undo));
    assert_eq!(ours, payload(bytes));

    if let Some(transactions) = ours {
        let mut written = Vec::new();
        write_count(&mut written, transactions.len());
        for coins in &transactions {
            write_count(&mut written, coins.len());
            for Coin { height, is_coinbase, value, script } in coins {
                write_coin(&mut written, *height, *is_coinbase, *value, script);
            }
        }
        assert_eq!(coins_of(&BlockUndo::parse_derived(&written[..]).unwrap()), transactions);
    }
    for network in [Network::Litecoin, Network::Namecoin] {
        BlockUndo::parse(bytes, Some(network)).iter().for_each(check_sums);
    }
    BlockUndo::parse_derived(bytes).iter().for_each(check_sums);
});

fn check_sums(undo: &BlockUndo<&[u8]>) {
    for (index, count) in undo.coin_counts().enumerate() {
        assert_eq!(undo.coins(index).count(), count);
        let sum = undo.coins(index).map(|coin| Some(coin?.value())).sum();
        assert_eq!(undo.spent_value(index), sum);
    }
}

fn coins_of(undo: &BlockUndo<&[u8]>) -> Vec<Vec<Coin>> {
    check_sums(undo);
    let owned = |coin: blkdat::Coin<'_>| Coin {
        height: coin.height(),
        is_coinbase: coin.is_coinbase(),
        value: coin.value(),
        script: coin.script_pubkey().to_vec(),
    };
    (0..undo.transaction_count()).map(|at| undo.coins(at).flatten().map(owned).collect()).collect()
}

fn payload(mut bytes: &[u8]) -> Option<Vec<Vec<Coin>>> {
    let transactions = list(&mut bytes, |bytes| {
        let coins = list(bytes, coin)?;
        coins.iter().try_fold(0i64, |sum, coin| sum.checked_add(coin.value)).map(|_| coins)
    })?;
    bytes.is_empty().then_some(transactions)
}

fn list<T>(bytes: &mut &[u8], item: impl Fn(&mut &[u8]) -> Option<T>) -> Option<Vec<T>> {
    (0..VarInt::consensus_decode(bytes).ok()?.0).map(|_| item(bytes)).collect()
}

fn coin(bytes: &mut &[u8]) -> Option<Coin> {
    let code = u32::try_from(number(bytes)?).ok()?;
    let height = Some(code / 2).filter(|&height| height > 0);
    if height.is_some() {
        number(bytes)?;
    }
    let value = amount(number(bytes)?.into()).try_into().ok()?;
    Some(Coin { height, is_coinbase: code % 2 == 1, value, script: script(bytes)?.into_bytes() })
}

fn number(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0u64;
    loop {
        let byte = *bytes.split_off_first()?;
        number = number.checked_mul(128)? + u64::from(byte % 128);
        if byte < 128 {
            return Some(number);
        }
        number = number.checked_add(1)?;
    }
}

fn amount(stored: u128) -> u128 {
    let Some(stored) = stored.checked_sub(1) else { return 0 };
    let (rest, zeros) = (stored / 10, stored % 10);
    let digits = if zeros < 9 { rest / 9 * 10 + rest % 9 + 1 } else { rest + 1 };
    digits * 10u128.pow(zeros as u32)
}

fn script(bytes: &mut &[u8]) -> Option<ScriptBuf> {
    let kind = number(bytes)?;
    let mut take = |count: u64| bytes.split_off(..count as usize);
    let pay_to_key = |key: &[u8]| [&[key.len() as u8], key, &[0xac]].concat().into();
    Some(match kind {
        0 => ScriptBuf::new_p2pkh(&PubkeyHash::from_slice(take(20)?).unwrap()),
        1 => ScriptBuf::new_p2sh(&ScriptHash::from_slice(take(20)?).unwrap()),
        2 | 3 => pay_to_key(&[&[kind as u8], take(32)?].concat()),
        4 | 5 => PublicKey::from_slice(&[&[kind as u8 - 2], take(32)?].concat())
            .map_or(ScriptBuf::new(), |key| pay_to_key(&key.serialize_uncompressed())),
        _ => {
            Some(take(kind - 6)?).filter(|it| it.len() <= 10_000).unwrap_or(&[0x6a]).to_vec().into()
        }
    })
}
