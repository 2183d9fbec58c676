use super::{number::*, *};
use crate::{ParseErrorKind::*, ScriptBytes};

/// The coordinates of the curve's generator, whose y is even.
const X: &str = "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798";
const Y: &str = "483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8";
const MINUS_Y: &str = "b7c52588d95c3b9aa25b0403f1eef75702e84bb7597aabe663b82f6f04ef2777";

fn parse(hex: &str, network: Network) -> Result<BlockUndo<Vec<u8>>, ParseErrorKind> {
    let payload = const_hex::decode(hex.replace(' ', "")).unwrap();
    BlockUndo::parse(payload, Some(network)).map_err(|error| error.kind())
}

fn first_coin(undo: &BlockUndo<Vec<u8>>) -> Coin<'_> {
    undo.coins(0).next().unwrap().unwrap()
}

#[test]
fn numbers_match_known_encodings_and_round_trip() {
    assert_eq!(varint(&[0x80, 0]).unwrap().1, 128);
    assert_eq!(varint(&[0x82, 0xfe, 0x7f]).unwrap().1, 65_535);
    assert_eq!([0, 9, 50].map(expand_amount), [0, 100_000_000, 5_000_000_000].map(Some));

    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..20_000 {
        let (number, mut bytes) = (rng.u64(..) >> rng.u32(..64), Vec::new());
        write_varint(&mut bytes, number);
        let following = vec![rng.u8(..); rng.usize(..9)];
        bytes.extend(&following);
        assert_eq!(varint(&bytes).unwrap(), (&following[..], number));

        let unit = 10i64.pow(rng.u32(..12));
        let value = (number >> 4) as i64 / unit * unit;
        assert_eq!(shorten_amount(value).and_then(expand_amount), Some(value));
    }
}

#[test]
fn stored_scripts_expand() {
    let off_curve = format!("{:064x}", 5);
    for (stored, expected) in [
        (format!("04{X}"), format!("4104{X}{Y}ac")),
        (format!("05{X}"), format!("4104{X}{MINUS_Y}ac")),
        (format!("03{off_curve}"), format!("2103{off_curve}ac")),
        (format!("04{off_curve}"), String::new()),
        (format!("cd16{}", "51".repeat(10_000)), "51".repeat(10_000)),
        (format!("cd17{}", "51".repeat(10_001)), "6a".into()),
    ] {
        let undo = parse(&format!("01 01 02 00 09 {stored}"), Network::Bitcoin).unwrap();
        assert_eq!(const_hex::encode(first_coin(&undo).script_pubkey()), expected);
    }
}

#[test]
fn old_writers_store_a_version_or_no_height() {
    let undo = parse("01 02 0b 80e100 32 0751 00 09 0751", Network::Dogecoin).unwrap();
    let coins: Vec<_> = undo.coins(0).flatten().map(|c| (c.height(), c.is_coinbase())).collect();
    assert_eq!(coins, [(Some(5), true), (None, false)]);
    assert_eq!(undo.spent_value(0), Some(5_100_000_000));
}

#[test]
fn forks_have_trailers_and_flags() {
    assert_eq!(parse("00 0000", Network::Bitcoin).unwrap_err(), TrailingBytes);
    assert_eq!(parse("00", Network::Namecoin).unwrap_err(), Truncated);
    assert!(parse("00 0000", Network::Namecoin).is_ok());
    assert!(parse("00", Network::Litecoin).is_ok());
    let pegged_out = parse("01 01 86fefeff0a 00 09 0751 000000", Network::Litecoin).unwrap();
    assert_eq!(first_coin(&pegged_out).height(), Some(5));
}

#[test]
fn absurd_numbers_are_errors() {
    assert_eq!(parse("fe00000002", Network::Bitcoin).unwrap_err(), Truncated);
    assert_eq!(parse("01 01 00 00 80fefefefefefefefe7f", Network::Bitcoin).unwrap_err(), Truncated);
    assert_eq!(parse("01 01 ffffffffffffffffffff00", Network::Bitcoin).unwrap_err(), OutOfRange);
    assert_eq!(expand_amount(u64::MAX), None);

    let mut payload = vec![1, 10];
    (0..10).for_each(|_| write_coin(&mut payload, None, false, 10i64.pow(18), &[]));
    assert_eq!(BlockUndo::parse_derived(payload).unwrap_err().kind(), OutOfRange);
}

#[test]
fn only_derived_records_have_unknown_coins() {
    let mut payload = vec![2, 1];
    write_coin(&mut payload, Some(1), false, -1, &[]);
    payload.push(1);
    write_coin(&mut payload, Some(1), false, 7, &[]);
    let undo = BlockUndo::parse_derived(&payload).unwrap();
    assert_eq!([undo.spent_value(0), undo.spent_value(1)], [None, Some(7)]);
    assert_eq!(undo.total_spent_value(), None);
    for network in Network::ALL {
        assert_eq!(BlockUndo::parse(&payload, Some(network)).unwrap_err().kind(), OutOfRange);
    }
}

#[test]
fn written_coins_read_back_and_no_prefix_parses() {
    let scripts = [
        ScriptBytes::pubkey_hash(&[1; 20]),
        ScriptBytes::script_hash(&[2; 20]),
        ScriptBytes::pubkey(&[3; 33]),
        ScriptBytes::pubkey(&[4; 65]),
        ScriptBytes::borrowed(&[]),
        ScriptBytes::borrowed(&[5; 130]),
    ];
    let mut rng = fastrand::Rng::with_seed(6);
    let coins = Vec::from_iter(scripts.into_iter().cycle().take(260).map(|script| {
        (rng.bool().then(|| rng.u32(1..1 << 31)), rng.bool(), rng.i64(0..1 << 50), script)
    }));
    let mut payload = vec![1];
    write_count(&mut payload, coins.len());
    for (height, is_coinbase, value, script) in &coins {
        write_coin(&mut payload, *height, *is_coinbase, *value, script);
    }

    let undo = BlockUndo::parse(&payload, None).unwrap();
    let read = undo.coins(0).flatten();
    let read = read.map(|c| (c.height(), c.is_coinbase(), c.value(), c.script_pubkey()));
    assert_eq!(read.collect::<Vec<_>>(), coins);
    assert_eq!(undo.spent_value(0), Some(coins.iter().map(|coin| coin.2).sum()));
    for len in 0..1000 {
        assert_eq!(BlockUndo::parse(&payload[..len], None).unwrap_err().kind(), Truncated);
    }
}
