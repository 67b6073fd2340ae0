//! CUPTI's activity records become `Work`.

use super::work::{Batch, Size, Stall, Stream, Untimed, Work};
use super::{
    abi::{self, ActivityKernel, ActivityMemcpy, ActivityMemcpyPtoP, ActivityMemset},
    clock,
    graphs::Graphs,
};
use gpu_range_core::text::Text;
use std::{
    collections::HashMap,
    ffi::CStr,
    sync::Arc,
    time::{Duration, Instant},
};

/// Not `OVERHEAD`: beside these alone, CUPTI 13.0 names no lazy load in it.
pub(super) const KINDS: [u32; 4] = [
    abi::ACTIVITY_KIND_CONCURRENT_KERNEL,
    abi::ACTIVITY_KIND_MEMCPY,
    abi::ACTIVITY_KIND_MEMCPY2,
    abi::ACTIVITY_KIND_MEMSET,
];
/// The driver queues a pageable source of up to this many bytes with the copy itself.
const QUEUED_BYTES: u64 = 64 << 10;
/// A program that compiles kernels as it runs has no end of names.
const NAME_LIMIT: usize = 4096;
/// Work that ended longer ago says nothing of the GPU's pace now.
const RECENT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Reader {
    pub(super) batch: Batch,
    pub(super) graphs: Graphs,
    /// Whether CUPTI is being made to give up records whose work has not finished.
    pub(super) is_forced: bool,
    names: HashMap<Box<[u8]>, Arc<str>>,
}

impl Reader {
    /// Says how many of them are of work that has only just ended.
    ///
    /// # Safety
    /// The records must be ones that CUPTI has just given.
    pub(super) unsafe fn read_all(&mut self, records: &[*const u32]) -> usize {
        let (known, now) = (self.batch.work.len(), Instant::now());
        // SAFETY: the caller vouches for them.
        records.iter().for_each(|record| unsafe { self.read(*record) });
        self.batch.work[known..].iter().filter(|work| now - work.end < RECENT).count()
    }

    /// A record starts with its kind.
    unsafe fn read(&mut self, record: *const u32) {
        macro_rules! add {
            ($record:ident, $name:expr, $size:expr) => {{
                let stream = Stream { device: $record.device_id, id: $record.stream_id };
                let ids = ($record.correlation_id, $record.graph_node_id);
                self.add(ids, stream, [$record.start, $record.end], $name, $size)
            }};
        }
        // SAFETY: the kind says which struct it is, and a kernel's name is null or a C string.
        unsafe {
            match *record {
                abi::ACTIVITY_KIND_CONCURRENT_KERNEL => {
                    let kernel = &*record.cast::<ActivityKernel>();
                    let ActivityKernel { name, grid, block, .. } = *kernel;
                    let name = if name.is_null() { c"(unnamed)" } else { CStr::from_ptr(name) };
                    add!(kernel, &[name.to_bytes()], Size::Threads { grid, block });
                }
                abi::ACTIVITY_KIND_MEMCPY => {
                    let copy = &*record.cast::<ActivityMemcpy>();
                    let way = abi::MEMCPY_KINDS.get(usize::from(copy.copy_kind).wrapping_sub(1));
                    let way = way.unwrap_or(&"unknown").as_bytes();
                    if let Some(work) = add!(copy, &[b"memcpy ", way], Size::Bytes(copy.bytes)) {
                        let waits = copy.graph_node_id == 0 && is_blocking(copy);
                        work.stall = waits.then_some(Stall::Waiting);
                    }
                }
                abi::ACTIVITY_KIND_MEMCPY2 => {
                    let copy = &*record.cast::<ActivityMemcpyPtoP>();
                    add!(copy, &[b"memcpy PtoP"], Size::Bytes(copy.bytes));
                }
                abi::ACTIVITY_KIND_MEMSET => {
                    let set = &*record.cast::<ActivityMemset>();
                    add!(set, &[b"memset"], Size::Bytes(set.bytes));
                }
                _ => {}
            }
        }
    }

    fn add(
        &mut self,
        ids: (u32, u64),
        stream: Stream,
        times: [u64; 2],
        name: &[&[u8]],
        size: Size,
    ) -> Option<&mut Work> {
        let (launch, node) = ids;
        let ([Some(begin), Some(end)], true) = (times.map(clock::instant), times.is_sorted())
        else {
            let cause = if self.is_forced { Untimed::Unfinished } else { Untimed::NotMeasured };
            self.batch.untimed.push((launch.into(), cause));
            return None;
        };
        let capture = (node != 0).then(|| self.graphs.capture_of(node, launch)).flatten();
        let (name, is_new) = match name {
            [whole] => self.name(whole),
            parts => self.name(&parts.concat()),
        };
        let is_alone = node == 0 && matches!(size, Size::Threads { .. });
        self.batch.work.push(Work {
            launch: launch.into(),
            is_alone,
            stall: (is_alone && is_new).then_some(Stall::Loading),
            capture,
            stream,
            begin,
            end,
            name,
            size,
        });
        self.batch.work.last_mut()
    }

    /// Says too whether it is new.
    fn name(&mut self, symbol: &[u8]) -> (Arc<str>, bool) {
        if let Some(name) = self.names.get(symbol) {
            return (name.clone(), false);
        }
        if self.names.len() == NAME_LIMIT {
            self.names.clear();
        }
        (self.names.entry(symbol.into()).or_insert(demangle(symbol).as_str().into()).clone(), true)
    }
}

/// Even an asynchronous call waits, if the GPU cannot reach the host's memory.
fn is_blocking(copy: &ActivityMemcpy) -> bool {
    use abi::{ACTIVITY_MEMORY_KIND_PAGEABLE as PAGEABLE, ACTIVITY_MEMORY_KIND_PINNED as PINNED};
    match [copy.src_kind, copy.dst_kind] {
        ends if copy.flags & abi::ACTIVITY_FLAG_MEMCPY_ASYNC == 0 => {
            ends.contains(&PAGEABLE) || ends.contains(&PINNED)
        }
        [from, to] => to == PAGEABLE || from == PAGEABLE && copy.bytes > QUEUED_BYTES,
    }
}

fn demangle(symbol: &[u8]) -> Text {
    // Without the test, a kernel called `f` would be read as the type `float`.
    let parsed = symbol.starts_with(b"_Z").then(|| cpp_demangle::Symbol::new(symbol).ok());
    let name = parsed.flatten().and_then(|symbol| symbol.demangle().ok());
    Text::new(&name.unwrap_or_else(|| String::from_utf8_lossy(symbol).into_owned()))
}

#[cfg(test)]
mod tests {
    use super::demangle;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn only_mangled_names_change() {
        for (symbol, name) in [
            ("_Z4gemmIfLi8EEvPT_", "void gemm<float, 8>(float*)"),
            ("f", "f"),
            ("_Zebra", "_Zebra"),
            ("nvjet_tst_128x256", "nvjet_tst_128x256"),
        ] {
            assert_eq!(demangle(symbol.as_bytes()).as_str(), name);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn any_symbol_gives_a_name(symbol in "_Z[NIELSTPK_0-9a-z\u{e9}]{0,60}") {
            prop_assert!(!demangle(symbol.as_bytes()).as_str().is_empty());
        }
    }
}
