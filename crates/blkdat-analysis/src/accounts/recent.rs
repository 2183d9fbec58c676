//! A thread's sums for the scripts that it met lately. Most coins are spent soon after they are
//! paid, so this halves what goes to the spill.

use blkdat::{Error, Result, prefetch};
use blkdat_spill::Writer;
use memmap2::MmapMut;
use xxhash_rust::xxh3::xxh3_64;

use super::sums::Change;

/// One cache line: a script filled up with zeros, its length plus one, and the bytes of a
/// [`Change`]. All common scripts fit, and a slot of zeros is empty.
type Slot = [u8; 64];
const LENGTH_AT: usize = 35;
const CHANGE_AT: usize = LENGTH_AT + 1;

/// A change waits for so many others, while its slot is fetched from memory.
const QUEUE: usize = 16;

/// Each script has one possible slot, and sends what it finds there to the spill. So the memory is
/// fixed, and scripts that were chosen to collide cost no more than new ones.
///
/// In the spill, a key is a script and a value a [spilled](Change::spilled) change.
pub(super) struct Recent<'a> {
    pub writer: Writer<'a>,
    slots: MmapMut,
    /// A ring of changes, each with the position of its slot.
    queue: Box<[(Slot, usize); QUEUE]>,
    oldest: usize,
}

impl<'a> Recent<'a> {
    pub fn new(writer: Writer<'a>, bytes: usize) -> Result<Self> {
        let slots = MmapMut::map_anon(bytes.max(1).next_multiple_of(size_of::<Slot>()));
        let slots = slots.map_err(Error::io("allocating memory"))?;
        // In small pages, nearly every access would also miss the cache of page tables.
        #[cfg(target_os = "linux")]
        slots.advise(memmap2::Advice::HugePage).ok();
        Ok(Self { writer, slots, queue: Box::new([([0; _], 0); QUEUE]), oldest: 0 })
    }

    #[inline]
    pub fn add(&mut self, script: &[u8], change: Change) -> Result<()> {
        if script.len() > LENGTH_AT {
            return change.spilled(|value| self.writer.push(script, value));
        }
        let slots: &[Slot] = self.slots.as_chunks().0;
        let position = ((u128::from(xxh3_64(script)) * slots.len() as u128) >> 64) as usize;
        prefetch(slots[position].as_ptr());

        let (new, its_position) = self.place_oldest()?;
        new[..script.len()].copy_from_slice(script);
        new[LENGTH_AT] = script.len() as u8 + 1;
        new[CHANGE_AT..].copy_from_slice(&change.to_bytes());
        *its_position = position;
        Ok(())
    }

    /// Sends all sums to the spill.
    pub fn flush(&mut self) -> Result<()> {
        (0..QUEUE).try_for_each(|_| self.place_oldest().map(drop))?;
        self.slots.as_chunks_mut().0.iter_mut().try_for_each(|slot| evict(slot, &mut self.writer))
    }

    /// Gives the place in the queue that this empties.
    #[inline(always)]
    fn place_oldest(&mut self) -> Result<&mut (Slot, usize)> {
        let queued = &mut self.queue[self.oldest % QUEUE];
        self.oldest = self.oldest.wrapping_add(1);
        let (new, position) = queued;
        if new[LENGTH_AT] != 0 {
            let slot = &mut self.slots.as_chunks_mut().0[*position];
            let sum = || change_in(slot).checked_add(change_in(new));
            match have_one_script(slot, new).then(sum).flatten() {
                Some(sum) => slot[CHANGE_AT..].copy_from_slice(&sum.to_bytes()),
                None => {
                    evict(slot, &mut self.writer)?;
                    *slot = *new;
                }
            }
            new[..CHANGE_AT].fill(0);
        }
        Ok(queued)
    }
}

/// As `==`, which would be a call.
#[inline(always)]
fn have_one_script(a: &Slot, b: &Slot) -> bool {
    a[..CHANGE_AT].iter().zip(b).fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
}

#[inline(always)]
fn change_in(slot: &Slot) -> Change {
    Change::from_bytes(&slot[CHANGE_AT..])
}

#[inline]
fn evict(slot: &mut Slot, writer: &mut Writer<'_>) -> Result<()> {
    let Some(len) = slot[LENGTH_AT].checked_sub(1) else { return Ok(()) };
    change_in(slot).spilled(|value| writer.push(&slot[..len.into()], value))?;
    slot[LENGTH_AT] = 0;
    Ok(())
}
