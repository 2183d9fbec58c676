//! A hint to the processor's cache.

/// Asks for the memory at an address, which need not be valid, without waiting for it.
#[inline(always)]
#[allow(unused_variables, reason = "only some processors have the instruction on stable Rust")]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has SSE, and a prefetch cannot fault, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }
}
