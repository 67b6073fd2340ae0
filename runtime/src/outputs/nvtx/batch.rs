//! Ranges that are stamped here, and reach the tool in bulk.

use super::{
    abi::{self, SemanticsHeader, SemanticsTime},
    handshake::VARIABLE,
    schema::{self, Role, Schema, Signature},
    table, version,
};
use crate::{
    Site, Value,
    control::capture,
    event::hit::Hit,
    sys::{clock::Tsc, env, keeping_errno, lock::ColdLock, terminal::notice},
};
use std::sync::{Arc, OnceLock};

/// Begin, end, label, and colour with category.
pub(super) const HEADER_WORDS: usize = 4;
/// A thread submits when it holds this much: 32 KiB, or 1,024 plain ranges.
const FULL_WORDS: usize = 4096;
/// What a thread's buffers keep between submissions, together.
const KEPT_WORDS: usize = 16 * FULL_WORDS;

#[derive(Clone, Copy)]
pub(super) enum Clock {
    Tsc(Tsc),
    Tool,
}

impl Clock {
    /// `None` if ranges must stay live: the tool takes no batches, or the user wants none.
    pub(super) fn get() -> Option<Self> {
        static CLOCK: OnceLock<Option<Clock>> = OnceLock::new();
        static CHOOSING: ColdLock<()> = ColdLock::new();
        CLOCK.get().copied().or_else(|| CHOOSING.with(|()| *CLOCK.get_or_init(Self::choose)))?
    }

    fn choose() -> Option<Self> {
        table::submit_batch().filter(|_| env::switch("GPU_RANGE_BATCH") != Some(false))?;
        if let Some([year, number]) =
            env::get(VARIABLE).and_then(|library| version::too_old(library.as_ref()))
        {
            notice(format_args!(
                "`batch` ranges stay live: this Nsight tool ({year}.{number}) would lose batched ones. \
                 Nsight Systems 2025.6.3 and later take them"
            ));
            return None;
        }
        // nsys sets this variable when it can place time-stamp counter readings.
        let tsc =
            Tsc::invariant().filter(|_| env::text("NSYS_TSC_SUPPORT").as_deref() == Some("enable"));
        tsc.map(Self::Tsc).or_else(|| (Self::Tool.now() != 0).then_some(Self::Tool))
    }

    #[inline(always)]
    fn now(self) -> u64 {
        match self {
            Self::Tsc(tsc) => tsc.read(),
            // SAFETY: the call has no preconditions.
            Self::Tool => table::timestamp().map_or(0, |now| unsafe { now() } as u64),
        }
    }

    pub(super) fn semantics(self) -> &'static SemanticsTime {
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

/// An open range that the tool has not heard of.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    schema: &'static Schema,
    begin: u64,
    color: u32,
}

/// One thread's waiting ranges.
pub(super) struct Batch {
    /// Set while a `batch` range is open.
    clock: Option<Clock>,
    open_roots: usize,
    /// The values of the open ranges, outermost first.
    open_values: Vec<u64>,
    /// Ended ranges, by their schema's lane.
    lanes: Vec<Vec<u64>>,
    in_use: Vec<&'static Schema>,
    waiting_words: usize,
    /// Shared with the capture windows that this thread opened.
    ticket: Option<Arc<()>>,
}

impl Batch {
    pub(super) const NEW: Self = Self {
        clock: None,
        open_roots: 0,
        open_values: Vec::new(),
        lanes: Vec::new(),
        in_use: Vec::new(),
        waiting_words: 0,
        ticket: None,
    };

    pub(super) fn open_root(&mut self) {
        self.open_roots += 1;
        self.clock = Clock::get();
    }

    pub(super) fn close_root(&mut self) {
        self.open_roots -= 1;
        if self.open_roots == 0 {
            self.clock = None;
        }
    }

    pub(super) fn ticket(&mut self) -> Arc<()> {
        self.ticket.get_or_insert_default().clone()
    }

    /// Only this thread can submit its ranges, and the tool drops those that come after its
    /// window has closed. So inside a window that another thread may close, they go live.
    #[inline(always)]
    fn could_miss_a_window(&self) -> bool {
        capture::is_open()
            && self.ticket.as_ref().is_none_or(|ticket| Arc::strong_count(ticket) == 1)
    }

    #[inline(always)]
    pub(super) fn begin(&mut self, hit: &Hit) -> Option<Stamp> {
        let clock = self.clock?;
        if !hit.site.nvtx.can_wait || self.could_miss_a_window() {
            return None;
        }
        let (mut signature, before) = (Signature::default(), self.open_values.len());
        for value in hit.values {
            let word = value.as_ref().map(Value::word);
            signature.add(word.map(|(kind, _)| kind));
            if let Some((_, bits)) = word {
                self.open_values.push(bits);
            }
        }
        let Some(schema) = schema::find(hit.site, Role::Batched, signature, hit.values) else {
            self.open_values.truncate(before);
            return None;
        };
        Some(Stamp { schema, color: hit.color.to_argb(), begin: clock.now() })
    }

    #[inline(always)]
    pub(super) fn end(&mut self, site: &Site, Stamp { schema, begin, color }: Stamp) {
        let end = self.clock.or_else(Clock::get).map_or(begin, Clock::now);
        if self.lanes.get(schema.lane).is_none_or(Vec::is_empty) {
            self.start_lane(schema);
        }
        let lane = &mut self.lanes[schema.lane];
        let style = u64::from(color) | u64::from(site.nvtx.category) << 32;
        lane.extend_from_slice(&[begin, end, site.nvtx.label as u64, style]);
        if schema.words != 0 {
            let first = self.open_values.len() - schema.words;
            self.open_values[first..].iter().for_each(|word| lane.push(*word));
            self.open_values.truncate(first);
        }
        self.waiting_words += HEADER_WORDS + schema.words;
        // With no root left, this range ended out of order and nothing else would submit it.
        if self.waiting_words >= FULL_WORDS || self.open_roots == 0 {
            self.flush();
        }
    }

    #[cold]
    fn start_lane(&mut self, schema: &'static Schema) {
        self.lanes.resize(self.lanes.len().max(schema.lane + 1), Vec::new());
        self.in_use.push(schema);
    }

    #[inline(never)]
    pub(super) fn flush(&mut self) {
        let kept = KEPT_WORDS / self.lanes.len().max(1);
        for schema in self.in_use.drain(..) {
            let lane = &mut self.lanes[schema.lane];
            let batch = abi::EventBatch {
                event_schema_id: schema.id,
                size: lane.len() * 8,
                events: lane.as_ptr().cast(),
                scope: abi::SCOPE_CURRENT_SW_THREAD,
                flags: abi::BATCH_FLAG_UNSORTED,
                flex_data: 0,
                flex_data_size: 0,
                flex_data_offset: 0,
            };
            if let Some(submit) = table::submit_batch() {
                // SAFETY: the lane holds whole events of this schema, and outlives the call.
                keeping_errno(|| unsafe { submit(schema.domain, &batch) });
            }
            lane.clear();
            lane.shrink_to(kept);
        }
        self.waiting_words = 0;
    }
}
