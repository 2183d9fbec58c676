//! A thread's sums for the scripts that it met lately. Most coins are spent soon after they are
//! paid, so this halves what goes to the spill.

use blkdat::Result;
use blkdat_spill::Writer;

use super::sums::Change;

/// A script filled up with zeros, and its length plus one. All common scripts fit.
type Key = [u8; 36];
const LENGTH_AT: usize = size_of::<Key>() - 1;

/// So many slots are fetched from memory at the same time.
const QUEUE: usize = 32;

/// One cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Slot {
    key: Key,
    change: Change,
}

const EMPTY: Slot = Slot { key: [0; _], change: Change::payment(0, 0) };

/// Each script has one possible slot, and sends what it finds there to the spill. So the memory is
/// fixed, and scripts that were chosen to collide cost no more than new ones.
///
/// In the spill, a key is a script and a value the bytes of a [`Change`].
pub(super) struct Recent<'a> {
    pub writer: Writer<'a>,
    slots: Vec<Slot>,
    queue: Vec<Slot>,
}

impl<'a> Recent<'a> {
    pub fn new(writer: Writer<'a>, bytes: usize) -> Self {
        let slots = vec![EMPTY; bytes.div_ceil(size_of::<Slot>()).max(1)];
        Self { writer, slots, queue: Vec::with_capacity(QUEUE) }
    }

    #[inline]
    pub fn add(&mut self, script: &[u8], change: Change) -> Result<()> {
        if script.len() > LENGTH_AT {
            return self.writer.push(script, &change.to_bytes());
        }
        let key = &mut self.queue.push_mut(Slot { change, ..EMPTY }).key;
        key[..script.len()].copy_from_slice(script);
        key[LENGTH_AT] = script.len() as u8 + 1;
        if self.queue.len() == QUEUE { self.place_queue() } else { Ok(()) }
    }

    /// Sends all sums to the spill.
    pub fn flush(&mut self) -> Result<()> {
        self.place_queue()?;
        self.slots.iter_mut().try_for_each(|slot| slot.evict(&mut self.writer))
    }

    fn place_queue(&mut self) -> Result<()> {
        // A loop without branches lets the processor overlap the cache misses.
        let (mut positions, mut touched) = ([0; QUEUE], 0);
        for (position, new) in positions.iter_mut().zip(&self.queue) {
            *position = ((u128::from(new.hash()) * self.slots.len() as u128) >> 64) as usize;
            touched ^= self.slots[*position].key[0];
        }
        std::hint::black_box(touched);

        for (position, new) in positions.into_iter().zip(&self.queue) {
            let slot = &mut self.slots[position];
            match slot.has_key(&new.key).then(|| slot.change.checked_add(new.change)).flatten() {
                Some(sum) => slot.change = sum,
                None => {
                    slot.evict(&mut self.writer)?;
                    *slot = *new;
                }
            }
        }
        self.queue.clear();
        Ok(())
    }
}

impl Slot {
    #[inline]
    fn hash(&self) -> u64 {
        let words = self.key.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
        words.fold(0, |hash: u64, word| {
            (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    }

    /// As `==`, which would be a call.
    #[inline]
    fn has_key(&self, key: &Key) -> bool {
        self.key.iter().zip(key).fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
    }

    #[inline]
    fn evict(&mut self, writer: &mut Writer<'_>) -> Result<()> {
        let Some(len) = std::mem::take(&mut self.key[LENGTH_AT]).checked_sub(1) else {
            return Ok(());
        };
        writer.push(&self.key[..len.into()], &self.change.to_bytes())
    }
}
