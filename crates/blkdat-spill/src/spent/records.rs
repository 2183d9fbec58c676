//! The derived coins, stored block by block.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use blkdat::{
    BlockHash, BlockRecord, BlockUndo, DerivedUndo, Error, Options, Result, write_count,
    write_unknown_coin,
};
use bytes::Bytes;

use super::BlockTable;
use crate::{
    Partition, Spill,
    budget::Shares,
    record::{put_bytes, take_bytes},
    scratch::{Extent, Scratch},
    take,
};

pub(super) struct Records {
    scratch: Scratch,
    /// In the order of the hashes. A block none of whose coins was found is absent.
    blocks: Vec<(BlockHash, Coins)>,
}

/// A block's coins in no order, each after its length and the position of its input.
enum Coins {
    Held(Box<[u8]>),
    Stored(Extent),
}

impl Records {
    pub fn store(coins: Spill, table: &BlockTable, options: &Options) -> Result<Self> {
        let scratch = Scratch::new(options, 0);
        // These stay for as long as the chain is read, beside whatever that job holds.
        let (room, used) = (Shares::of(options, 0).held / 4, AtomicUsize::new(0));
        let store_partition = |mut blocks: Vec<_>, partition: Partition| {
            let mut bytes = Vec::new();
            partition.for_each_group(|group| {
                bytes.clear();
                group.for_each(|coin| put_bytes(&mut bytes, coin))?;
                let coins = match used.fetch_add(bytes.len(), Relaxed) + bytes.len() <= room {
                    true => Coins::Held(bytes[..].into()),
                    false => Coins::Stored(scratch.append(&bytes)?),
                };
                let number = group.key().try_into().expect("a key is a block's number");
                blocks.push((table.hash(u32::from_be_bytes(number)), coins));
                Ok::<_, Error>(())
            })?;
            Ok::<_, Error>(blocks)
        };
        let mut blocks = coins.try_fold(
            "sorting spent outputs",
            Vec::new,
            store_partition,
            |mut all, more| {
                all.extend(more);
                all
            },
        )?;
        blocks.sort_unstable_by_key(|&(hash, _)| hash);
        Ok(Self { scratch, blocks })
    }
}

impl DerivedUndo for Records {
    fn undo_of(&self, block: &BlockRecord) -> Result<Option<BlockUndo<Bytes>>> {
        let Ok(at) = self.blocks.binary_search_by_key(&block.hash(), |&(hash, _)| hash) else {
            return Ok(None);
        };
        let mut buffer = Vec::new();
        let mut stored: &[u8] = match &self.blocks[at].1 {
            Coins::Held(bytes) => bytes,
            Coins::Stored(extent) => self.scratch.read(*extent, &mut buffer).map(|()| &buffer)?,
        };

        let mut payload = Vec::with_capacity(stored.len());
        let mut coins = vec![None; block.input_count()];
        while !stored.is_empty() {
            let mut coin = take_bytes(&mut stored);
            let slot = coins.get_mut(take::<u32>(&mut coin) as usize);
            *slot.ok_or_else(|| Error::Changed { location: block.raw().location() })? = Some(coin);
        }
        let mut coins = coins.into_iter();
        write_count(&mut payload, block.transaction_count() - 1);
        for tx in block.transactions().skip(1) {
            write_count(&mut payload, tx.input_count());
            for coin in coins.by_ref().take(tx.input_count()) {
                match coin {
                    Some(coin) => payload.extend_from_slice(coin),
                    None => write_unknown_coin(&mut payload),
                }
            }
        }
        BlockUndo::parse_derived(Bytes::from(payload)).map(Some).map_err(|error| Error::Damaged {
            location: block.raw().location(),
            cause: error.into(),
        })
    }
}
