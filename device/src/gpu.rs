//! What is known of a GPU.

use crate::id::GpuId;

/// One GPU, from [`list`](crate::list).
///
/// ```
/// let wanted: gpu_range::GpuId = "0000:3b:00.0".parse().unwrap();
/// let gpu = gpu_range::device::list().into_iter().find(|gpu| gpu.ids.contains(&wanted));
/// println!("{:?}", gpu.and_then(|gpu| gpu.cuda_ordinal));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gpu {
    /// The product's name or, where the kernel gives none, its vendor and PCI device number.
    pub name: String,
    /// Every identity found, in order.
    pub ids: Vec<GpuId>,
    /// Its number in CUDA, if CUDA sees it.
    pub cuda_ordinal: Option<u32>,
}

impl Gpu {
    pub(crate) fn pci(&self) -> Option<GpuId> {
        self.ids.iter().copied().find(|id| matches!(id, GpuId::Pci { .. }))
    }
}
