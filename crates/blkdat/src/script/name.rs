//! Namecoin's name operations, which come before an ordinary script.

use super::instruction::{OP_PUSHDATA4, pop};

/// What a Namecoin output does to a name. Names and values are arbitrary bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameOperation<'a> {
    /// Reserves a name without revealing it.
    New {
        /// The HASH160 of the salt and the name.
        commitment: &'a [u8],
    },
    /// Reveals and registers a reserved name.
    FirstUpdate {
        /// The name.
        name: &'a [u8],
        /// The salt of the reservation.
        salt: &'a [u8],
        /// The name's first value.
        value: &'a [u8],
    },
    /// Changes, renews or transfers a name.
    Update {
        /// The name.
        name: &'a [u8],
        /// The name's new value.
        value: &'a [u8],
    },
}

impl<'a> NameOperation<'a> {
    /// `name_new`, `name_firstupdate` or `name_update`.
    pub fn operation(&self) -> &'static str {
        match self {
            Self::New { .. } => "name_new",
            Self::FirstUpdate { .. } => "name_firstupdate",
            Self::Update { .. } => "name_update",
        }
    }

    /// The name, which `name_new` does not reveal.
    pub fn name(&self) -> Option<&'a [u8]> {
        match *self {
            Self::New { .. } => None,
            Self::FirstUpdate { name, .. } | Self::Update { name, .. } => Some(name),
        }
    }

    /// The value, which `name_new` does not have.
    pub fn value(&self) -> Option<&'a [u8]> {
        match *self {
            Self::New { .. } => None,
            Self::FirstUpdate { value, .. } | Self::Update { value, .. } => Some(value),
        }
    }

    /// The operation that a script starts with, and the script that follows it.
    pub(super) fn split(script: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (opcode, mut rest) = script.split_first()?;
        let mut argument =
            || pop(&mut rest).filter(|push| push.opcode <= OP_PUSHDATA4).map(|push| push.data);
        let operation = match opcode {
            0x51 => Self::New { commitment: argument()? },
            0x52 => Self::FirstUpdate { name: argument()?, salt: argument()?, value: argument()? },
            0x53 => Self::Update { name: argument()?, value: argument()? },
            _ => return None,
        };
        // Any run of OP_NOP, OP_2DROP and OP_DROP ends the arguments.
        let drops = rest.iter().take_while(|opcode| matches!(opcode, 0x61 | 0x6d | 0x75)).count();
        (drops > 0).then(|| (operation, &rest[drops..]))
    }
}
