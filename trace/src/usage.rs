//! How a range used the GPU, besides the work that it launched: idle time, waits and memory.

use std::{
    ops::{Index, IndexMut},
    time::Duration,
};

macro_rules! figures {
    ($($(#[$note:meta])* $figure:ident $name:literal,)*) => {
        /// One number of a [`GpuUsage`]. Times are in nanoseconds.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[allow(missing_docs, reason = "the rest are those of `GpuUsage`")]
        pub enum Figure {
            $($(#[$note])* $figure,)*
        }

        impl Figure {
            /// Each with its name in a trace.
            pub const ALL: &[(Self, &str)] = &[$((Self::$figure, $name),)*];
        }
    };
}

figures! {
    Idle "idle",
    Waiting "waiting",
    Allocating "allocating",
    Loading "loading",
    AllocatedBytes "allocated",
    PeakBytes "peak",
    /// The most that was live right after an allocation of its own.
    ReachedBytes "reached",
    Waits "waits",
    AllocatorCalls "allocator_calls",
    /// How much shorter the GPU's gaps would be if its waits took no time.
    IdleFromWaiting "idle_from_waiting",
    IdleFromAllocating "idle_from_allocating",
    IdleFromLoading "idle_from_loading",
    /// What is left of the short gaps before its short kernels.
    IdleFromShortKernels "idle_from_short",
    /// The count and the time of those kernels.
    ShortKernels "short",
    ShortKernelTime "short_time",
    /// Its launches, and the sum of what was live at each.
    Launches "launches",
    MebibytesAtLaunches "mib_at_launches",
}

impl Figure {
    fn is_sum(self) -> bool {
        !matches!(self, Self::PeakBytes | Self::ReachedBytes)
    }
}

/// What passed while some ranges were the innermost on their threads. It needs the feature `cupti`.
///
/// ```
/// let recorder = gpu_range::recorder::Recorder::in_memory()?;
/// for row in recorder.snapshot().rows {
///     println!("{}: idle {:?}, peak {}", row.label, row.usage.gpu_idle(), row.usage.peak_bytes());
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GpuUsage([u64; Figure::ALL.len()]);

#[doc(hidden)]
impl Index<Figure> for GpuUsage {
    type Output = u64;

    fn index(&self, figure: Figure) -> &u64 {
        &self.0[figure as usize]
    }
}

#[doc(hidden)]
impl IndexMut<Figure> for GpuUsage {
    fn index_mut(&mut self, figure: Figure) -> &mut u64 {
        &mut self.0[figure as usize]
    }
}

impl GpuUsage {
    /// The time in which a GPU had no work, and their thread was the one to launch its next.
    pub fn gpu_idle(&self) -> Duration {
        self.time(Figure::Idle)
    }

    /// Host time in calls that synchronise, and in copies that block.
    pub fn waiting(&self) -> Duration {
        self.time(Figure::Waiting)
    }

    /// Host time in CUDA's calls that allocate and free.
    pub fn allocating(&self) -> Duration {
        self.time(Figure::Allocating)
    }

    /// Host time in which the driver loaded or compiled kernels.
    pub fn loading(&self) -> Duration {
        self.time(Figure::Loading)
    }

    /// The device memory that they asked CUDA for.
    pub fn allocated_bytes(&self) -> u64 {
        self[Figure::AllocatedBytes]
    }

    /// The most device memory that the process had while one of them was open, innermost or not.
    /// After [`since`](crate::Summary::since), it is 0 unless it rose in the interval.
    pub fn peak_bytes(&self) -> u64 {
        self[Figure::PeakBytes]
    }

    /// Adds to a sum, or raises a peak.
    #[doc(hidden)]
    #[inline]
    pub fn count(&mut self, figure: Figure, value: u64) {
        let known = self[figure];
        self[figure] = if figure.is_sum() { known.saturating_add(value) } else { known.max(value) };
    }

    pub(crate) fn time(&self, figure: Figure) -> Duration {
        Duration::from_nanos(self[figure])
    }

    pub(crate) fn add(&mut self, other: &Self) {
        Figure::ALL.iter().for_each(|(figure, _)| self.count(*figure, other[*figure]));
    }

    pub(crate) fn since(mut self, earlier: &Self) -> Self {
        for &(figure, _) in Figure::ALL {
            if figure.is_sum() || self[figure] <= earlier[figure] {
                self[figure] = self[figure].saturating_sub(earlier[figure]);
            }
        }
        self
    }

    /// Whether it is worth a line of its own. A peak alone may be another range's doing.
    pub(crate) fn holds_any(&self) -> bool {
        use Figure::{AllocatedBytes, Allocating, Idle, Loading, Waiting};
        [Idle, Waiting, Allocating, Loading, AllocatedBytes].iter().any(|figure| self[*figure] != 0)
    }
}
