//! The clock that batched events are stamped with, where the tool can be given any.

use crate::{
    abi::{self, SemanticsHeader, SemanticsTime},
    handshake::VARIABLE,
    table, version,
};
use gpu_range_core::sys::{Once, clock::Tsc, env, terminal::notice};

#[derive(Clone, Copy)]
pub(crate) enum Clock {
    Tsc(Tsc),
    Tool,
}

static CLOCK: Once<Option<Clock>> = Once::new();

impl Clock {
    /// Either clock ticks at 0.8 GHz or more, so this is a millisecond at most.
    pub(crate) const UNDER_A_MILLISECOND: u64 = 800_000;

    /// `None` if events must stay live: the tool takes no batches, or the user wants none.
    pub(crate) fn get() -> Option<Self> {
        *CLOCK.get_or_make(Self::choose)?
    }

    /// Keeps the process's events live from now on.
    pub(crate) fn stop() {
        CLOCK.set_static(&None);
    }

    fn choose() -> Option<Self> {
        table::submit_batch().filter(|_| env::switch("GPU_RANGE_BATCH") != Some(false))?;
        // nsys sets this variable when it can place time-stamp counter readings.
        let takes_tsc = env::is("NSYS_TSC_SUPPORT", "enable");
        let tsc = Tsc::invariant().filter(|_| takes_tsc).map(Self::Tsc);
        let clock = tsc.or_else(|| (Self::Tool.now() != 0).then_some(Self::Tool))?;
        if env::get(VARIABLE).is_some_and(|path| version::keeps_batches(path.as_ref())) {
            return Some(clock);
        }
        notice(format_args!(
            "`batch` ranges stay live: only Nsight Systems 2026.1 and later are known to keep batched ones"
        ));
        None
    }

    #[inline]
    pub(crate) fn now(self) -> u64 {
        match self {
            Self::Tsc(tsc) => tsc.read(),
            // SAFETY: the call has no preconditions.
            Self::Tool => table::timestamp().map_or(0, |now| unsafe { now() } as u64),
        }
    }

    pub(crate) fn semantics(self) -> &'static SemanticsTime {
        const fn of(time_domain_id: u64) -> SemanticsTime {
            let header = SemanticsHeader {
                struct_size: size_of::<SemanticsTime>() as u32,
                semantic_id: abi::SEMANTIC_ID_TIME_V1,
                version: abi::TIME_SEMANTIC_VERSION,
                next: 0,
            };
            SemanticsTime { header, time_domain_id }
        }
        match self {
            Self::Tsc(_) => const { &of(abi::TIMESTAMP_TYPE_CPU_TSC) },
            Self::Tool => const { &of(abi::TIMESTAMP_TYPE_TOOL_PROVIDED) },
        }
    }
}
