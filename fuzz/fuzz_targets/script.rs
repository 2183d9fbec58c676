//! Any bytes as a script: its type, address and text, against rust-bitcoin.

#![no_main]

use bitcoin::{hex::DisplayHex, opcodes::all::OP_CHECKMULTISIG, script::Instruction};
use blkdat::{Address, Network, Script, ScriptType::*};
use blkdat_fuzz::SHARED_NETWORKS;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let theirs = bitcoin::Script::from_bytes(bytes);
    check_type(Script::new(bytes, None), theirs);
    check_text(Script::new(bytes, None), theirs);
    for (network, their_network) in SHARED_NETWORKS {
        let address = Script::new(bytes, Some(network)).address().map(|it| it.to_string());
        let expected = bitcoin::Address::from_script(theirs, their_network);
        assert_eq!(address, expected.ok().map(|it| it.to_string()));
    }

    for network in Network::ALL {
        let script = Script::new(bytes, Some(network));
        assert_eq!(script.pubkey_address().is_some(), script.kind() == Pubkey);
        let Some(address) = script.address() else { continue };
        assert_eq!(Address::parse(&address.to_text(), network), Ok(address));
        let name = bytes.strip_suffix(&*address.script_pubkey()).unwrap();
        assert_eq!(script.name_operation().is_some(), !name.is_empty());
    }
});

fn check_type(ours: Script<'_>, theirs: &bitcoin::Script) {
    let (kind, bytes) = (ours.kind(), ours.as_bytes());
    assert_eq!(kind == PubkeyHash, theirs.is_p2pkh());
    assert_eq!(kind == ScriptHash, theirs.is_p2sh());
    assert_eq!(kind == WitnessV0KeyHash, theirs.is_p2wpkh());
    assert_eq!(kind == WitnessV0ScriptHash, theirs.is_p2wsh());
    assert_eq!(kind == WitnessV1Taproot, theirs.is_p2tr());
    let is_future = theirs.is_witness_program() && bytes[0] != 0 && !theirs.is_p2tr();
    assert_eq!(matches!(kind, Anchor | WitnessUnknown), is_future);
    let is_data = theirs.is_op_return() && bitcoin::Script::from_bytes(&bytes[1..]).is_push_only();
    assert_eq!(kind == NullData, is_data);

    // rust-bitcoin does not look at the keys, and counts only to 16 of them.
    let is_key = |key: &[u8]| matches!((key.len(), key), (33, [2 | 3, ..]) | (65, [4 | 6 | 7, ..]));
    let pushes = || theirs.instructions().filter_map(|it| Some(it.ok()?.push_bytes()?.to_owned()));
    let has_only_keys = || pushes().all(|push| is_key(push.as_bytes()));
    assert_eq!(kind == Pubkey, theirs.is_p2pk() && has_only_keys());
    if kind == Multisig {
        assert!(theirs.is_multisig() || pushes().count() > 16);
        assert_eq!(theirs.instructions().last(), Some(Ok(Instruction::Op(OP_CHECKMULTISIG))));
    }
}

/// There is a word for each instruction, and a long push is its bytes.
fn check_text(ours: Script<'_>, theirs: &bitcoin::Script) {
    let (mut text, mut as_input) = (Vec::new(), Vec::new());
    ours.write_asm(&mut text);
    ours.write_input_asm(&mut as_input);
    assert!(text.is_ascii() && as_input.is_ascii());
    let words = |text| str::from_utf8(text).unwrap().split_terminator(' ').collect::<Vec<_>>();
    let (words, input_words) = (words(&text), words(&as_input));
    assert_eq!([words.len(), input_words.len()], [theirs.instructions().count(); 2]);

    for ((word, input_word), instruction) in
        words.iter().zip(input_words).zip(theirs.instructions())
    {
        match instruction {
            Ok(Instruction::PushBytes(data)) if data.len() > 4 => {
                assert_eq!(*word, data.as_bytes().to_lower_hex_string());
            }
            Ok(Instruction::PushBytes(data)) => {
                let number = bitcoin::script::read_scriptint_non_minimal(data.as_bytes());
                assert_eq!(*word, number.unwrap().to_string());
            }
            Ok(Instruction::Op(_)) => {
                assert!(word.starts_with("OP_") || word.parse::<i8>().is_ok())
            }
            Err(_) => assert_eq!(*word, "[error]"),
        }
        match input_word.split_once('[').filter(|_| input_word != *word) {
            Some((signature, _)) => assert_eq!(signature, &word[..word.len() - 2]),
            None => assert_eq!(input_word, *word),
        }
    }
}
