use super::{ParseAddressError::*, *};
use crate::Script;

/// Scripts with addresses, many with the runs of zeros and ones that strain base conversion.
fn scripts(count: usize) -> impl Iterator<Item = ScriptBytes<'static>> {
    let mut rng = fastrand::Rng::with_seed(3);
    (0..count).map(move |_| {
        let mut bytes = [0; MAX_PROGRAM];
        rng.fill(&mut bytes);
        if rng.bool() {
            bytes[..rng.usize(..=20)].fill(if rng.bool() { 0 } else { 0xff });
        }
        match rng.u8(..4) {
            0 => ScriptBytes::pubkey_hash(&bytes[..20]),
            1 => ScriptBytes::script_hash(&bytes[..20]),
            2 => ScriptBytes::witness(0, &bytes[..if rng.bool() { 20 } else { 32 }]),
            _ => ScriptBytes::witness(rng.u8(1..=16), &bytes[..rng.usize(2..=MAX_PROGRAM)]),
        }
    })
}

#[test]
fn encoding_equals_rust_bitcoins() {
    for (ours, theirs) in [
        (Network::Bitcoin, bitcoin::Network::Bitcoin),
        (Network::Signet, bitcoin::Network::Signet),
        (Network::Regtest, bitcoin::Network::Regtest),
    ] {
        for script in scripts(3000) {
            let expected =
                bitcoin::Address::from_script(bitcoin::Script::from_bytes(&script), theirs);
            let mut text = Vec::new();
            Script::new(&script, Some(ours)).address().unwrap().write_to(&mut text);
            assert_eq!(String::from_utf8(text).unwrap(), expected.unwrap().to_string());
        }
    }
}

#[test]
fn every_network_reads_what_it_writes_and_no_typing_error() {
    let mut rng = fastrand::Rng::with_seed(4);
    for network in Network::ALL {
        for script in scripts(300) {
            let Some(address) = Script::new(&script, Some(network)).address() else { continue };
            let mut text = address.to_string();
            assert_eq!(Address::parse(&text, network), Ok(address));
            assert_eq!(address.script_pubkey(), script);

            let at = rng.usize(..text.len());
            text.replace_range(at..=at, &rng.alphanumeric().to_string());
            assert_eq!(Address::parse(&text, network).is_ok(), text == address.to_string());
        }
    }
}

#[test]
fn a_legacy_address_may_start_like_a_segwit_one() {
    let addresses = (0..=u16::MAX).filter_map(|start| {
        let hash = [start.to_be_bytes(); 10];
        Address::new(Network::Namecoin, Form::PubkeyHash, hash.as_flattened())
    });
    let address = addresses.step_by(16).find(|address| address.to_text().starts_with("NC1"));
    assert_eq!(Address::parse(&address.unwrap().to_text(), Network::Namecoin).ok(), address);
}

#[test]
fn litecoin_reads_its_old_script_hash_version() {
    let old = "3J98t1WpEZ73CNmQviecrnyiWrnqRhWNLy";
    let [bitcoin, litecoin] =
        [Network::Bitcoin, Network::Litecoin].map(|network| Address::parse(old, network).unwrap());
    assert_eq!(litecoin.script_pubkey(), bitcoin.script_pubkey());
    assert!(litecoin.to_text().starts_with('M'));
}

/// As Litecoin Core's `validateaddress` and `decodescript` have it.
#[test]
fn a_peg_in_is_read_as_an_address_and_not_written_as_one() {
    let (text, network) = (format!("rltc1f{}acmwd9", "q".repeat(52)), Network::LitecoinRegtest);
    let script = Address::parse(&text, network).unwrap().script_pubkey();
    assert_eq!(script, ScriptBytes::witness(9, &[0; 32]));
    assert_eq!(Script::new(&script, Some(network)).address(), None);
}

#[test]
fn errors_name_the_cause() {
    for (text, expected) in [
        ("", Length),
        ("bc1", Length),
        ("11A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa", Length),
        ("1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNb", Checksum),
        ("1A1zP0eP5QGefi2DMPTfTL5SLmv7DivfNa", Character { position: 5 }),
        ("bc1pfeessrawgé", Character { position: 13 }),
        ("bc1pfeessrawgF", MixedCase),
        ("bc1pfeessrawgg", Checksum),
        ("mzK2FFDEhxqHcmrJw1ysqFkVyhUULo45hZ", OtherNetwork),
        ("ltc1zjwls6j8c4u", OtherNetwork),
        // From BIP350.
        ("bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kemeawh", ChecksumVariant),
        ("bc1pw5dgrnzv", WitnessProgram { version: 1, len: 1 }),
        ("BC1QR508D6QEJXTDG4Y5R3ZARVARYV98GJ9P", WitnessProgram { version: 0, len: 16 }),
        ("bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7v07qwwzcrf", Padding),
    ] {
        assert_eq!(Address::parse(text, Network::Bitcoin), Err(expected), "{text}");
    }
}
