//! Splits a script into opcodes and the data that they push.

pub(super) const OP_PUSHDATA4: u8 = 0x4e;
pub(super) const OP_1: u8 = 0x51;
pub(super) const OP_16: u8 = 0x60;
pub(super) const OP_RETURN: u8 = 0x6a;

pub(super) struct Instruction<'a> {
    pub opcode: u8,
    /// Empty unless the opcode is followed by data.
    pub data: &'a [u8],
}

/// Takes the first instruction off `script`. Gives `None`, and leaves `script` as it is, at the
/// end or at a push that is cut short.
#[inline]
pub(super) fn pop<'a>(script: &mut &'a [u8]) -> Option<Instruction<'a>> {
    let (len, rest) = match **script {
        [len @ ..0x4c, ref rest @ ..] | [0x4c, len, ref rest @ ..] => (len.into(), rest),
        [0x4d, a, b, ref rest @ ..] => (u16::from_le_bytes([a, b]).into(), rest),
        [OP_PUSHDATA4, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        [0x4f..=0xff, ref rest @ ..] => (0, rest),
        _ => return None,
    };
    let (data, rest) = rest.split_at_checked(len as usize)?;
    let opcode = script[0];
    *script = rest;
    Some(Instruction { opcode, data })
}
