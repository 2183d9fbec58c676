/// Why a text is not an address of a network.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseAddressError {
    /// No address has this length.
    #[error("too long or too short for an address")]
    Length,
    /// A character is outside the encoding's alphabet.
    #[error("a character that no such address has, at byte {position}")]
    Character {
        /// The offset of the character, in bytes.
        position: usize,
    },
    /// A segwit address has both upper and lower case.
    #[error("a segwit address in mixed case")]
    MixedCase,
    /// The checksum does not match.
    #[error("a wrong checksum, so probably a typing error")]
    Checksum,
    /// The checksum is bech32 where the witness version calls for bech32m, or the reverse.
    #[error("a checksum of the wrong kind: version 0 takes bech32, and later ones bech32m")]
    ChecksumVariant,
    /// The bits after a witness program's last byte are too many, or not zero.
    #[error("stray bits after the witness program")]
    Padding,
    /// The witness version is above 16, or does not allow a program of this length.
    #[error("no witness program has version {version} and {len} bytes")]
    WitnessProgram {
        /// The witness version.
        version: u8,
        /// The length of the program.
        len: usize,
    },
    /// The address is well formed, with a prefix that this network does not use.
    #[error("an address of another network")]
    OtherNetwork,
}
