//! Any text as an address, against rust-bitcoin.

#![no_main]

use bitcoin::{
    base58,
    bech32::{Bech32, Bech32m, Fe32, Fe32IterExt, Hrp},
};
use blkdat::{
    Address, Network, Script,
    ScriptType::{WitnessMwebHogAddr, WitnessMwebPegin},
};
use blkdat_fuzz::SHARED_NETWORKS;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    check(&String::from_utf8_lossy(bytes));

    // A fuzzer cannot find checksums, so the bytes are also what a right one covers.
    let [choice, payload @ ..] = bytes else { return };
    check(&base58::encode_check(&payload[..payload.len().min(40)]));
    let hrp = Hrp::parse(["bc", "tb", "bcrt", "ltc", "nc"][usize::from(*choice) % 5]).unwrap();
    let symbols = payload.iter().take(90).map(|byte| Fe32::try_from(byte % 32).unwrap());
    let text: String = match choice & 0x80 {
        0 => symbols.with_checksum::<Bech32>(&hrp).chars().collect(),
        _ => symbols.with_checksum::<Bech32m>(&hrp).chars().collect(),
    };
    check(&if choice & 0x40 == 0 { text } else { text.to_uppercase() });
});

fn check(text: &str) {
    let theirs = text.parse::<bitcoin::Address<_>>().ok();
    for (network, their_network) in SHARED_NETWORKS {
        let expected = theirs.clone().and_then(|it| it.require_network(their_network).ok());
        let script = Address::parse(text, network).ok().map(|it| it.script_pubkey().to_vec());
        assert_eq!(script, expected.map(|it| it.script_pubkey().into_bytes()), "{text}");
    }
    for network in Network::ALL {
        let Ok(address) = Address::parse(text, network) else { continue };
        let bytes = address.script_pubkey();
        let script = Script::new(&bytes, Some(network));
        // Litecoin's node reads addresses of its extension block's scripts, and never writes one.
        let is_mweb = matches!(script.kind(), WitnessMwebPegin | WitnessMwebHogAddr);
        assert_eq!(script.address(), (!is_mweb).then_some(address));
        // Only Litecoin has a second spelling of an address.
        let is_as_written = address.to_text().eq_ignore_ascii_case(text);
        assert!(is_as_written || network.name().starts_with("litecoin"), "{text}");
    }
}
