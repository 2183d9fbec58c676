//! One type for each kind of hash, so that they cannot be mixed up.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The text was not 64 hexadecimal digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a hash is 64 hexadecimal digits")]
#[non_exhaustive]
pub struct ParseHashError;

macro_rules! hash_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// It prints and parses in the order that explorers display, the reverse of the stored one.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name([u8; 32]);

        impl $name {
            /// All zeros, which stands for "none" on the chain.
            pub const ZERO: Self = Self([0; 32]);

            /// From bytes in stored order.
            #[inline]
            pub const fn from_bytes(bytes: [u8; 32]) -> Self {
                Self(bytes)
            }

            /// From bytes in the order that explorers display.
            #[inline]
            pub fn from_display_bytes(mut bytes: [u8; 32]) -> Self {
                bytes.reverse();
                Self(bytes)
            }

            /// The bytes in stored order.
            #[inline]
            pub const fn as_bytes(&self) -> &[u8; 32] {
                &self.0
            }

            /// The bytes in the order that explorers display.
            #[inline]
            pub fn to_display_bytes(mut self) -> [u8; 32] {
                self.0.reverse();
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(const_hex::Buffer::<32>::new().format(&self.to_display_bytes()))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    serializer.serialize_bytes(&self.0)
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
                } else {
                    let bytes = <&[u8]>::deserialize(deserializer)?;
                    bytes.try_into().map(Self).map_err(de::Error::custom)
                }
            }
        }

        impl FromStr for $name {
            type Err = ParseHashError;

            fn from_str(text: &str) -> Result<Self, ParseHashError> {
                let displayed = const_hex::decode_to_array(text).map_err(|_| ParseHashError)?;
                Ok(Self::from_display_bytes(displayed))
            }
        }
    };
}

hash_type! {
    /// The double SHA-256 of a block's header.
    BlockHash
}
hash_type! {
    /// The double SHA-256 of a transaction without its witnesses.
    Txid
}
hash_type! {
    /// The double SHA-256 of a transaction with its witnesses (BIP141).
    Wtxid
}
hash_type! {
    /// The root of the merkle tree over a block's txids.
    MerkleRoot
}
