use blkdat::Network;
use blkdat_analysis::{AddressList, Result};

const LEGACY: &str = "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa";
const SEGWIT: &str = "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4";

fn read(bytes: impl AsRef<[u8]>) -> Result<AddressList> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    AddressList::read(&file, Network::Bitcoin)
}

#[test]
fn files_as_people_save_them_give_the_same_list() {
    let expected = AddressList::parse([LEGACY, SEGWIT], Network::Bitcoin).unwrap();
    let (upper, txid) = (SEGWIT.to_uppercase(), "ab12".repeat(16));
    for text in [
        format!("{LEGACY}\n{SEGWIT}"),
        format!("\u{feff}Address\r\n\"{LEGACY}\"\r\n\r\n  '{upper}'\u{a0}\r\n{LEGACY}\r\n"),
        format!("address\r{LEGACY}\r{SEGWIT}\rTotal,2"),
        format!("Wallets 2024\n;;\nlabel;address;txid\n\"a; b\";{LEGACY};{txid}\n;;\nc;{SEGWIT};"),
        format!("{LEGACY}, bitcoin:{SEGWIT}?amount=1\n# 3J98t1WpEZ73CNmQviecrnyiWrnqRhWNLy\n"),
    ] {
        assert_eq!(read(&text).unwrap(), expected, "{text}");
    }
    let wide = format!("\u{feff}{LEGACY}\t1\r\n{SEGWIT}\t2\r\n");
    let wide: Vec<u8> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(wide).unwrap(), expected);
}

#[test]
fn a_bad_address_names_its_line() {
    let mistyped = LEGACY.replace('P', "Q");
    for (text, expected) in [
        (format!("address\r\n\r\n{SEGWIT}\r\n{mistyped}\r\n"), "line 4: \"1A1zQ"),
        (format!("{mistyped}\n{SEGWIT}"), "line 1: \"1A1zQ"),
        (format!("{}\n{SEGWIT}", &LEGACY[..20]), "line 1: \"1A1zP"),
        (format!("{SEGWIT},{mistyped}"), "wrong checksum"),
        (format!("{SEGWIT}\nunknown"), "line 2: \"unknown\""),
        ("tb1qw508d6qejxtdg4y5r3zarvary0c5xw7kxpjzsx".into(), "another network"),
        ("address\n\n".into(), "no address was found"),
    ] {
        let message = read(&text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
    let message = AddressList::parse([LEGACY, "x"], Network::Bitcoin).unwrap_err().to_string();
    assert!(message.starts_with("address 2: \"x\""), "{message}");
}
