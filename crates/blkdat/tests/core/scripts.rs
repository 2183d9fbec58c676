//! Addresses and name operations against other projects' vectors.

use blkdat::{Address, Network, Script, ScriptType};
use serde_json::Value;

fn read_json(name: &str) -> Option<Value> {
    let path = blkdat_testkit::shared_data(name)?;
    Some(serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())
}

fn hex(value: &Value) -> Vec<u8> {
    const_hex::decode(value.as_str().unwrap()).unwrap()
}

fn check_valid_vectors(name: &str, network_of: impl Fn(&str) -> Network) {
    let Some(vectors) = read_json(name) else { return };
    let mut addresses = 0;
    for vector in vectors.as_array().unwrap() {
        let text = vector[0].as_str().unwrap();
        let network = network_of(vector[2]["chain"].as_str().unwrap());
        let parsed = Address::parse(text, network);
        if vector[2]["isPrivkey"] == true {
            assert!(parsed.is_err(), "{text}");
            continue;
        }
        let script = hex(&vector[1]);
        assert_eq!(*parsed.expect(text).script_pubkey(), *script, "{text}");
        assert_eq!(Script::new(&script, Some(network)).address().unwrap().to_string(), text);
        let upper_case = Address::parse(&text.to_uppercase(), network);
        assert_eq!(upper_case.is_ok(), vector[2]["tryCaseFlip"] == true, "{text}");
        addresses += 1;
    }
    assert!(addresses > 20);
}

#[test]
fn bitcoin_cores_addresses() {
    check_valid_vectors("vectors/key_io_valid.json", |chain| chain.parse().unwrap());
}

#[test]
fn litecoin_cores_addresses() {
    check_valid_vectors("vectors/litecoin_key_io_valid.json", |chain| match chain {
        "main" => Network::Litecoin,
        "test" => Network::LitecoinTestnet,
        _ => Network::LitecoinRegtest,
    });
}

#[test]
fn bitcoin_cores_invalid_addresses() {
    let Some(vectors) = read_json("vectors/key_io_invalid.json") else { return };
    for vector in vectors.as_array().unwrap() {
        let text = vector[0].as_str().unwrap();
        for network in [Network::Bitcoin, Network::Testnet4, Network::Signet, Network::Regtest] {
            assert!(Address::parse(text, network).is_err(), "{text} on {network}");
        }
    }
}

#[test]
fn hadoopcryptoledgers_name_operations() {
    let Some(expected) = read_json("hadoopcryptoledger/expected.json") else { return };
    let vectors = &expected["namecoin_script_vectors"];
    let text = |key: &str| vectors[key].as_str();
    let first_value = r#"{"ip":"145.249.106.228","map":{"*":{"ip":"145.249.106.228"}}}"#;
    for (key, operation, name, value) in [
        ("newScript", "name_new", None, None),
        ("firstUpdateScript", "name_firstupdate", Some("d/flashupd"), Some(first_value)),
        ("updateScript", "name_update", text("updateScript_name"), text("updateScript_value")),
    ] {
        let bytes = hex(&vectors["scripts"][key]);
        let script = Script::new(&bytes, Some(Network::Namecoin));
        let found = script.name_operation().unwrap();
        assert_eq!(found.operation(), operation);
        assert_eq!(found.name(), name.map(str::as_bytes));
        assert_eq!(found.value(), value.map(str::as_bytes));
        assert_eq!(script.kind(), ScriptType::PubkeyHash);
        assert!(bytes.ends_with(&script.address().unwrap().script_pubkey()));
    }
}
