//! GPUs of any vendor, from Linux's DRM entries in sysfs.

use crate::{gpu::Gpu, id::GpuId};
use std::{collections::BTreeMap, fs, path::Path};

const FIRST_RENDER_MINOR: u32 = 128;

pub(crate) fn list(class: &Path) -> Vec<Gpu> {
    // A GPU's card and render nodes lead to one device folder. Connectors have no `dev`.
    let mut devices = BTreeMap::<_, Vec<GpuId>>::new();
    for node in fs::read_dir(class).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if let Some(id) =
            read(&node, "dev").and_then(|numbers| format!("drm:{numbers}").parse().ok())
            && let Ok(device) = node.join("device").canonicalize()
        {
            devices.entry(device).or_default().push(id);
        }
    }
    // A server's management display has a card node only.
    let can_render =
        |id: &GpuId| matches!(id, GpuId::Drm { minor, .. } if *minor >= FIRST_RENDER_MINOR);
    devices.retain(|device, ids| ids.iter().any(can_render) && !is_virtual(device));
    devices.into_iter().map(|(device, ids)| describe(&device, ids)).collect()
}

/// amdgpu makes seven spare devices for each card that can be partitioned, and vgem has no hardware.
fn is_virtual(device: &Path) -> bool {
    let name = device.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b"amdgpu_xcp") || name == b"vgem"
}

fn read(folder: &Path, file: &str) -> Option<String> {
    let text = fs::read_to_string(folder.join(file)).ok()?;
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn describe(device: &Path, mut ids: Vec<GpuId>) -> Gpu {
    let uevent = read(device, "uevent").unwrap_or_default();
    let property = |key| uevent.lines().find_map(|line| line.strip_prefix(key));
    ids.extend(property("PCI_SLOT_NAME=").and_then(|address| address.parse::<GpuId>().ok()));
    ids.sort();
    let name = read(device, "product_name").unwrap_or_else(|| {
        let driver = property("DRIVER=").unwrap_or("unknown driver");
        match property("PCI_ID=").and_then(|id| id.split_once(':')) {
            Some(("1002", model)) => format!("AMD GPU {model} ({driver})"),
            Some(("10DE", model)) => format!("NVIDIA GPU {model} ({driver})"),
            Some(("8086", model)) => format!("Intel GPU {model} ({driver})"),
            _ => format!("GPU ({driver})"),
        }
    });
    Gpu { name, ids, cuda_ordinal: None }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn nodes_are_gathered_by_device() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write("amd/uevent", "DRIVER=amdgpu\nPCI_ID=1002:74A1\nPCI_SLOT_NAME=0000:c1:00.0\n");
        write("amd/product_name", "Instinct MI300X\n");
        write("intel/uevent", "DRIVER=i915\nPCI_ID=8086:56A0\nPCI_SLOT_NAME=0000:03:00.0\n");
        write("bmc/uevent", "DRIVER=ast\n");
        write("drm/card1-DP-1/status", "connected\n");
        for (node, minor, device) in [
            ("card0", 0, "bmc"),
            ("card1", 1, "amd"),
            ("renderD128", 128, "amd"),
            ("renderD129", 129, "intel"),
        ] {
            write(&format!("drm/{node}/dev"), &format!("226:{minor}\n"));
            std::os::unix::fs::symlink(
                root.path().join(device),
                root.path().join(format!("drm/{node}/device")),
            )
            .unwrap();
        }
        let line =
            |gpu: Gpu| gpu.ids.iter().fold(gpu.name.clone(), |line, id| format!("{line} {id}"));
        assert_eq!(
            list(&root.path().join("drm")).into_iter().map(line).collect::<Vec<_>>(),
            [
                "Instinct MI300X drm:226:1 drm:226:128 0000:c1:00.0",
                "Intel GPU 56A0 (i915) drm:226:129 0000:03:00.0"
            ]
        );
    }

    #[test]
    fn eight_mi300_cards_are_eight_gpus() {
        let root = tempfile::tempdir().unwrap();
        let cards = (0..8).map(|card| format!("pci0000:00/0000:{card}5:00.0"));
        let partitions = (0..56).map(|number| format!("platform/amdgpu_xcp_{number}"));
        let others = ["platform/amdgpu_xcp.56", "platform/vgem"].map(String::from);
        for (minor, device) in (128..).zip(cards.chain(partitions).chain(others)) {
            let (device, node) =
                (root.path().join(device), root.path().join(format!("drm/renderD{minor}")));
            [&device, &node].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
            fs::write(node.join("dev"), format!("226:{minor}")).unwrap();
            std::os::unix::fs::symlink(device, node.join("device")).unwrap();
        }
        assert_eq!(list(&root.path().join("drm")).len(), 8);
    }
}
