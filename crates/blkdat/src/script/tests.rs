use super::{ScriptType::*, *};

fn bytes(hex: &str) -> Vec<u8> {
    const_hex::decode(hex.replace(' ', "")).unwrap()
}

fn kind(hex: &str, network: Network) -> ScriptType {
    Script::new(&bytes(hex), Some(network)).kind()
}

fn asm(hex: &str, input: bool) -> String {
    let (bytes, mut text) = (bytes(hex), Vec::new());
    let write = if input { Script::write_input_asm } else { Script::write_asm };
    write(&Script::new(&bytes, None), &mut text);
    String::from_utf8(text).unwrap()
}

#[test]
fn standard_forms_and_near_misses() {
    let (h20, h32) = ("11".repeat(20), "11".repeat(32));
    let key = format!("21 02{h32}");
    for (hex, expected) in [
        (String::new(), Nonstandard),
        (format!("76a914{h20}88ac"), PubkeyHash),
        (format!("76a94c14{h20}88ac"), Nonstandard),
        (format!("a914{h20}87"), ScriptHash),
        (format!("0014{h20}"), WitnessV0KeyHash),
        (format!("0015{h20}11"), Nonstandard),
        (format!("0020{h32}"), WitnessV0ScriptHash),
        (format!("5120{h32}"), WitnessV1Taproot),
        (format!("6028{h20}{h20}"), WitnessUnknown),
        (format!("6029{h20}{h20}11"), Nonstandard),
        ("6a 50 60 0111".into(), NullData),
        ("6a 61".into(), Nonstandard),
        ("6a 0211".into(), Nonstandard),
        (format!("{key} ac"), Pubkey),
        (format!("41 07{h32}{h32} ac"), Pubkey),
        (format!("21 04{h32} ac"), Nonstandard),
        (format!("51 {key} 4c{key} 52 ae"), Multisig),
        (format!("52 {key} 51 ae"), Nonstandard),
        (format!("0101 {key} 51 ae"), Nonstandard),
        (format!("0111 {} 0114 ae", key.repeat(20)), Multisig),
        (format!("51 {} 0115 ae", key.repeat(21)), Nonstandard),
    ] {
        assert_eq!(kind(&hex, Network::Bitcoin), expected, "{hex}");
    }
    assert!(ScriptType::ALL.iter().enumerate().all(|(at, &kind)| kind as usize == at));
}

#[test]
fn each_node_knows_its_own_types() {
    let h32 = "11".repeat(32);
    let seventeen_keys = format!("51 {} 0111 ae", format!("21 02{h32}").repeat(17));
    for (hex, expected) in [
        ("51024e73".into(), [Anchor, WitnessUnknown, Nonstandard]),
        (format!("5820{h32}"), [WitnessUnknown, WitnessMwebHogAddr, Nonstandard]),
        (format!("5920{h32}"), [WitnessUnknown, WitnessMwebPegin, Nonstandard]),
        (seventeen_keys, [Multisig, Nonstandard, Nonstandard]),
    ] {
        let networks = [Network::Bitcoin, Network::Litecoin, Network::Dogecoin];
        assert_eq!(networks.map(|network| kind(&hex, network)), expected, "{hex}");
    }
    let segwit = bytes(&format!("0020{h32}"));
    assert_eq!(Script::new(&segwit, Some(Network::Dogecoin)).address(), None);
    assert_eq!(Script::new(&segwit, None).address(), None);
}

#[test]
fn the_genesis_key_has_its_well_known_address() {
    let bytes = bytes(
        "4104678afdb0fe5548271967f1a67130b7105cd6a828e03909a67962e0ea1f61deb649f6bc3f4cef38c4f355\
         04e51ec112de5c384df7ba0b8d578a4c702b6bf11d5fac",
    );
    let script = Script::new(&bytes, Some(Network::Bitcoin));
    assert_eq!(script.address(), None);
    assert_eq!(script.pubkey_address().unwrap().to_string(), "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa");
}

#[test]
fn name_operations_need_namecoin_and_the_right_arguments() {
    let payee = format!("0014{}", "11".repeat(20));
    let update = bytes(&format!("53 0161 00 6d75 {payee}"));
    let script = Script::new(&update, Some(Network::Namecoin));
    assert_eq!(script.name_operation(), Some(NameOperation::Update { name: b"a", value: b"" }));
    assert_eq!(*script.address().unwrap().script_pubkey(), *bytes(&payee));
    assert_eq!(Script::new(&update, Some(Network::Bitcoin)).name_operation(), None);
    for prefix in ["53 0161 6d75", "53 0161 00 00 6d75", "53 0161 51 6d75", "53 0161 00"] {
        assert_eq!(kind(&format!("{prefix} {payee}"), Network::Namecoin), Nonstandard, "{prefix}");
    }
}

#[test]
fn asm_prints_numbers_names_and_truncation() {
    assert_eq!(asm("", false), "");
    assert_eq!(asm("00 4f 60 0180 0181 04ffffffff 020001", false), "0 -1 16 0 -1 -2147483647 256");
    assert_eq!(asm("50 ba bb ff", false), "OP_RESERVED OP_CHECKSIGADD OP_UNKNOWN OP_INVALIDOPCODE");
    assert_eq!(asm("050102030405 76 4d01", false), "0102030405 OP_DUP [error]");
}

#[test]
fn only_strict_signatures_in_inputs_show_a_hash_type() {
    assert_eq!(asm("09 3006020101020101 83", true), "3006020101020101[SINGLE|ANYONECANPAY]");
    assert_eq!(asm("09 3006020101020101 01", false), "300602010102010101");
    assert_eq!(asm("6a 09 3006020101020101 01", true), "OP_RETURN 300602010102010101");
    for push in ["09300602010102010104", "09300602018102010101", "0a30070202000102010101"] {
        assert_eq!(asm(push, true), push[2..]);
    }
}

#[test]
fn opcode_names_equal_rust_bitcoins() {
    for opcode in 0x61..=0xba {
        let theirs = bitcoin::Opcode::from(opcode).to_string();
        let expected = match theirs.as_str() {
            "OP_CLTV" => "OP_CHECKLOCKTIMEVERIFY",
            "OP_CSV" => "OP_CHECKSEQUENCEVERIFY",
            name => name,
        };
        assert_eq!(asm(&format!("{opcode:02x}"), false), expected);
    }
}
