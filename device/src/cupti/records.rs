//! CUPTI's activity records become `Work`.

use super::work::{Batch, Size, Stream, Work};
use super::{
    abi::{self, ActivityKernel, ActivityMemcpy, ActivityMemcpyPtoP, ActivityMemset},
    graphs::Graphs,
};
use gpu_range_core::text::Text;
use std::{
    collections::HashMap,
    ffi::CStr,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

pub(super) const KINDS: [u32; 4] = [
    abi::ACTIVITY_KIND_CONCURRENT_KERNEL,
    abi::ACTIVITY_KIND_MEMCPY,
    abi::ACTIVITY_KIND_MEMCPY2,
    abi::ACTIVITY_KIND_MEMSET,
];
/// A program that compiles kernels as it runs has no end of names.
const NAME_LIMIT: usize = 4096;

/// CUPTI's own clock is the time of day, which can jump. This one takes its place.
static ZERO: LazyLock<Instant> = LazyLock::new(Instant::now);
/// Keeps times clear of 0, which stands for none.
const AT_ZERO: u64 = 1 << 40;

pub(super) extern "C" fn timestamp() -> u64 {
    AT_ZERO + ZERO.elapsed().as_nanos() as u64
}

fn instant(timestamp: u64) -> Option<Instant> {
    ZERO.checked_add(Duration::from_nanos(timestamp.checked_sub(AT_ZERO)?))
}

#[derive(Default)]
pub(super) struct Reader {
    pub(super) batch: Batch,
    pub(super) graphs: Graphs,
    /// Whether CUPTI has given any record.
    pub(super) has_read: bool,
    names: HashMap<Box<[u8]>, Arc<str>>,
}

impl Reader {
    /// # Safety
    /// `record` must be one that CUPTI has just given. It starts with its kind.
    pub(super) unsafe fn read(&mut self, record: *const u32) {
        macro_rules! add {
            ($record:ident, $name:expr, $size:expr) => {{
                let stream = Stream { device: $record.device_id, id: $record.stream_id };
                let ids = ($record.correlation_id, $record.graph_node_id);
                self.add(ids, stream, [$record.start, $record.end], $name, $size)
            }};
        }
        self.has_read = true;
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
                    let way = way.unwrap_or(&"(unknown)").as_bytes();
                    add!(copy, &[b"memcpy ", way], Size::Bytes(copy.bytes));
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
    ) {
        let (launch, node) = ids;

        let ([Some(begin), Some(end)], true) = (times.map(instant), times.is_sorted()) else {
            self.batch.unfinished += 1;
            return;
        };
        let capture = (node != 0).then(|| self.graphs.capture_of(node, launch)).flatten();
        let name = match name {
            [whole] => self.name(whole),
            parts => self.name(&parts.concat()),
        };
        self.batch.work.push(Work {
            launch: launch.into(),
            is_alone: node == 0 && matches!(size, Size::Threads { .. }),
            capture,
            stream,
            begin,
            end,
            name,
            size,
        });
    }

    fn name(&mut self, symbol: &[u8]) -> Arc<str> {
        if let Some(name) = self.names.get(symbol) {
            return name.clone();
        }
        if self.names.len() == NAME_LIMIT {
            self.names.clear();
        }
        self.names.entry(symbol.into()).or_insert(demangle(symbol).as_str().into()).clone()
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
