//! The machine's GPUs.

use crate::{
    cuda::{self, Driver, Result},
    drm,
    gpu::Gpu,
    id::GpuId,
};
use std::{ffi::CStr, path::Path};

/// The GPUs that the CUDA driver sees, then the others that Linux has a render node for.
///
/// ```
/// for gpu in gpu_range::device::list() {
///     println!("{}: {:?}", gpu.name, gpu.ids);
/// }
/// ```
pub fn list() -> Vec<Gpu> {
    merge(from_cuda().unwrap_or_default(), drm::list(Path::new("/sys/class/drm")))
}

fn from_cuda() -> Result<Vec<Gpu>> {
    let driver = cuda::initialized()?;
    Ok((0..cuda::get(|count| driver.device_count(count))?)
        .map(|device| describe(driver, device))
        .collect())
}

pub(crate) fn describe(driver: &Driver, device: i32) -> Gpu {
    let text = |call: fn(&Driver, &mut [u8; 256], i32, i32) -> Result<()>| {
        let mut buffer = [0; 256];
        call(driver, &mut buffer, 255, device).ok()?;
        Some(CStr::from_bytes_until_nul(&buffer).ok()?.to_string_lossy().into_owned())
    };
    // Only Windows has a LUID. Elsewhere the call fails, or gives zeros.
    let luid = cuda::get(|luid| driver.device_luid(luid, &mut 0, device)).map(u64::from_le_bytes);
    let ids = [
        luid.ok()
            .filter(|luid| *luid != 0)
            .map(|luid| GpuId::Luid { high: (luid >> 32) as i32, low: luid as u32 }),
        text(Driver::device_pci).and_then(|address| address.parse().ok()),
        cuda::get(|uuid| driver.device_uuid(uuid, device)).ok().map(GpuId::Uuid),
    ];
    Gpu {
        name: text(Driver::device_name).unwrap_or_else(|| "NVIDIA GPU".to_owned()),
        ids: ids.into_iter().flatten().collect(),
        cuda_ordinal: Some(device as u32),
    }
}

fn merge(mut gpus: Vec<Gpu>, cards: Vec<Gpu>) -> Vec<Gpu> {
    for card in cards {
        let is_card = |gpu: &Gpu| {
            gpu.cuda_ordinal.is_some() && gpu.pci().is_some() && gpu.pci() == card.pci()
        };
        if !gpus.iter().any(is_card) {
            gpus.push(card);
            continue;
        }
        for gpu in gpus.iter_mut().filter(|gpu| is_card(gpu)) {
            gpu.ids.extend(&card.ids);
            gpu.ids.sort();
            gpu.ids.dedup();
        }
    }
    gpus
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(cuda_ordinal: Option<u32>, ids: &[&str]) -> Gpu {
        Gpu {
            name: String::new(),
            ids: ids.iter().map(|id| id.parse().unwrap()).collect(),
            cuda_ordinal,
        }
    }

    #[test]
    fn a_card_joins_each_of_its_partitions() {
        let cuda = vec![gpu(Some(0), &["3b:00.0"]), gpu(Some(1), &["3b:00.0"])];
        let cards =
            vec![gpu(None, &["drm:226:128", "3b:00.0"]), gpu(None, &["drm:226:129", "00:02.0"])];
        let both = ["drm:226:128", "3b:00.0"];
        assert_eq!(
            merge(cuda, cards.clone()),
            [gpu(Some(0), &both), gpu(Some(1), &both), cards[1].clone()]
        );
    }
}
