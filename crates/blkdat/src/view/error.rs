/// Bytes that are not a well-formed structure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{kind} at byte {offset}")]
pub struct ParseError {
    kind: ParseErrorKind,
    offset: u32,
}

impl ParseError {
    pub(crate) fn new(kind: ParseErrorKind, offset: usize) -> Self {
        let offset = offset.try_into().unwrap_or(u32::MAX);
        Self { kind, offset }
    }

    /// What is wrong.
    pub fn kind(&self) -> ParseErrorKind {
        self.kind
    }

    /// Where it is wrong, counted from the start of the parsed bytes.
    pub fn offset(&self) -> usize {
        self.offset as usize
    }
}

/// The ways in which bytes can fail to parse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseErrorKind {
    /// The bytes end before the structure does.
    #[error("a field that runs past the end")]
    Truncated,
    /// The structure ends before the bytes do.
    #[error("bytes left over")]
    TrailingBytes,
    /// A count or length is above the protocol's limit of 2²⁵, or the whole is above 4 GiB.
    #[error("an absurdly large count or length")]
    TooLarge,
    /// A count or length is not in its shortest form.
    #[error("a count or length in a form that no node writes")]
    NonMinimalSize,
    /// A block has no transactions.
    #[error("a transaction count of zero")]
    NoTransactions,
    /// A transaction has no inputs.
    #[error("a transaction without inputs")]
    NoInputs,
    /// A transaction has flags that its network does not define.
    #[error("unknown transaction flags")]
    UnknownFlags,
    /// A transaction announces witnesses, and all are empty.
    #[error("a segwit transaction without witnesses")]
    EmptyWitnesses,
    /// A Litecoin transaction carries MWEB data, as only unconfirmed ones do.
    #[error("an unconfirmed MWEB transaction")]
    MwebTransaction,
    /// A number in an undo record is too large for its field, or amounts are too large to add up.
    #[error("a height or amount that is out of range")]
    OutOfRange,
}
