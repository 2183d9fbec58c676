//! Scripts as text, in the form of Bitcoin Core's `asm` fields.

use std::io::Write;

use super::instruction::{OP_PUSHDATA4, pop};

/// The opcodes that follow `OP_PUSHDATA4`.
#[rustfmt::skip]
const NAMES: [&str; 108] = [
    "-1", "OP_RESERVED", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14",
    "15", "16", "OP_NOP", "OP_VER", "OP_IF", "OP_NOTIF", "OP_VERIF", "OP_VERNOTIF", "OP_ELSE",
    "OP_ENDIF", "OP_VERIFY", "OP_RETURN", "OP_TOALTSTACK", "OP_FROMALTSTACK", "OP_2DROP", "OP_2DUP",
    "OP_3DUP", "OP_2OVER", "OP_2ROT", "OP_2SWAP", "OP_IFDUP", "OP_DEPTH", "OP_DROP", "OP_DUP",
    "OP_NIP", "OP_OVER", "OP_PICK", "OP_ROLL", "OP_ROT", "OP_SWAP", "OP_TUCK", "OP_CAT",
    "OP_SUBSTR", "OP_LEFT", "OP_RIGHT", "OP_SIZE", "OP_INVERT", "OP_AND", "OP_OR", "OP_XOR",
    "OP_EQUAL", "OP_EQUALVERIFY", "OP_RESERVED1", "OP_RESERVED2", "OP_1ADD", "OP_1SUB", "OP_2MUL",
    "OP_2DIV", "OP_NEGATE", "OP_ABS", "OP_NOT", "OP_0NOTEQUAL", "OP_ADD", "OP_SUB", "OP_MUL",
    "OP_DIV", "OP_MOD", "OP_LSHIFT", "OP_RSHIFT", "OP_BOOLAND", "OP_BOOLOR", "OP_NUMEQUAL",
    "OP_NUMEQUALVERIFY", "OP_NUMNOTEQUAL", "OP_LESSTHAN", "OP_GREATERTHAN", "OP_LESSTHANOREQUAL",
    "OP_GREATERTHANOREQUAL", "OP_MIN", "OP_MAX", "OP_WITHIN", "OP_RIPEMD160", "OP_SHA1",
    "OP_SHA256", "OP_HASH160", "OP_HASH256", "OP_CODESEPARATOR", "OP_CHECKSIG", "OP_CHECKSIGVERIFY",
    "OP_CHECKMULTISIG", "OP_CHECKMULTISIGVERIFY", "OP_NOP1", "OP_CHECKLOCKTIMEVERIFY",
    "OP_CHECKSEQUENCEVERIFY", "OP_NOP4", "OP_NOP5", "OP_NOP6", "OP_NOP7", "OP_NOP8", "OP_NOP9",
    "OP_NOP10", "OP_CHECKSIGADD",
];

pub(super) fn write(mut script: &[u8], decode_sighash: bool, out: &mut Vec<u8>) {
    while !script.is_empty() {
        let Some(instruction) = pop(&mut script) else {
            return out.extend_from_slice(b"[error]");
        };
        match instruction.data {
            _ if instruction.opcode > OP_PUSHDATA4 => {
                out.extend_from_slice(name(instruction.opcode).as_bytes());
            }
            data if data.len() <= 4 => write!(out, "{}", number(data)).expect("a vector grows"),
            data if decode_sighash && let Some((signature, sighash)) = split_signature(data) => {
                write_hex(signature, out);
                out.extend_from_slice(sighash.as_bytes());
            }
            data => write_hex(data, out),
        }
        if !script.is_empty() {
            out.push(b' ');
        }
    }
}

fn name(opcode: u8) -> &'static str {
    match NAMES.get(usize::from(opcode - OP_PUSHDATA4 - 1)) {
        Some(name) => name,
        None if opcode == 0xff => "OP_INVALIDOPCODE",
        None => "OP_UNKNOWN",
    }
}

/// Little-endian, with the sign in the top bit of the last byte.
fn number(bytes: &[u8]) -> i32 {
    let Some((&last, rest)) = bytes.split_last() else { return 0 };
    let top = i32::from(last & 0x7f);
    let magnitude = rest.iter().rfold(top, |high, &byte| (high << 8) | i32::from(byte));
    if last & 0x80 == 0 { magnitude } else { -magnitude }
}

fn write_hex(bytes: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    const_hex::encode_to_slice(bytes, &mut out[start..]).expect("two digits for each byte");
}

/// A strictly encoded signature (BIP66), and the name of the hash type that ends it.
fn split_signature(data: &[u8]) -> Option<(&[u8], &'static str)> {
    let (sighash, signature) = data.split_last()?;
    let sighash = match sighash {
        0x01 => "[ALL]",
        0x02 => "[NONE]",
        0x03 => "[SINGLE]",
        0x81 => "[ALL|ANYONECANPAY]",
        0x82 => "[NONE|ANYONECANPAY]",
        0x83 => "[SINGLE|ANYONECANPAY]",
        _ => return None,
    };
    let [0x30, len @ ..=70, integers @ ..] = signature else { return None };
    let rest = skip_der_integer(skip_der_integer(integers)?)?;
    (rest.is_empty() && integers.len() == usize::from(*len)).then_some((signature, sighash))
}

/// Skips an integer that is not negative and not padded.
fn skip_der_integer(bytes: &[u8]) -> Option<&[u8]> {
    let [0x02, len, rest @ ..] = bytes else { return None };
    match rest.split_at_checked(usize::from(*len))? {
        ([] | [0x80..=0xff, ..] | [0, ..0x80, ..], _) => None,
        (_, rest) => Some(rest),
    }
}
