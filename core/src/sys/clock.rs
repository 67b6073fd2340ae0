//! The processor's time-stamp counter.

#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::{__cpuid, _rdtsc};

/// Proof that the counter ticks at one rate on every core and in every power state.
#[derive(Clone, Copy)]
pub struct Tsc(());

#[cfg(target_arch = "x86_64")]
impl Tsc {
    /// The counter, if it is such a one.
    #[allow(unused_unsafe, reason = "`__cpuid` is safe only in newer compilers")]
    pub fn invariant() -> Option<Self> {
        const POWER_LEAF: u32 = 0x8000_0007;
        // SAFETY: every x86-64 processor has `cpuid`.
        let is_invariant = unsafe {
            __cpuid(0x8000_0000).eax >= POWER_LEAF && __cpuid(POWER_LEAF).edx & 1 << 8 != 0
        };
        is_invariant.then_some(Self(()))
    }

    /// Its ticks so far.
    #[inline]
    pub fn read(self) -> u64 {
        // SAFETY: every x86-64 processor has `rdtsc`.
        unsafe { _rdtsc() }
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl Tsc {
    /// This processor has none.
    pub fn invariant() -> Option<Self> {
        None
    }

    /// Never called: no value of this type is made here.
    pub fn read(self) -> u64 {
        0
    }
}
