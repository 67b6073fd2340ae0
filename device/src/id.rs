//! The ways in which systems name a GPU.

use std::{error::Error, fmt, str::FromStr};

/// One of a GPU's identities. Ids of different kinds are never equal; [`list`](crate::list) says
/// which belong to one device.
///
/// It parses what it displays, and what `nvidia-smi` and `lspci` print, in any letter case.
///
/// ```
/// use gpu_range::GpuId;
/// let id: GpuId = "00000000:3B:00.0".parse()?;
/// assert_eq!(id, GpuId::Pci { domain: 0, bus: 0x3b, device: 0, function: 0 });
/// assert_eq!(id.to_string(), "0000:3b:00.0");
/// # Ok::<(), gpu_range::device::ParseGpuIdError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields have their usual names")]
pub enum GpuId {
    /// No GPU in particular: `undefined`.
    #[default]
    Undefined,
    /// A Windows adapter: `luid:00000000:0000d1a7`, high part first.
    Luid { high: i32, low: u32 },
    /// A node in Linux's `/dev/dri`, with its real minor number: `drm:226:128`.
    Drm { major: u32, minor: u32 },
    /// A PCI address, which the partitions of one card may share: `0000:3b:00.0`.
    Pci { domain: u32, bus: u8, device: u8, function: u8 },
    /// A UUID: `GPU-0c9a2f4e-…`.
    Uuid([u8; 16]),
}

impl fmt::Display for GpuId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match *self {
            Self::Undefined => "undefined".to_owned(),
            Self::Luid { high, low } => format!("luid:{high:08x}:{low:08x}"),
            Self::Drm { major, minor } => format!("drm:{major}:{minor}"),
            Self::Pci { domain, bus, device, function } => {
                format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
            }
            Self::Uuid(bytes) => {
                let hex = format!("{:032x}", u128::from_be_bytes(bytes));
                format!(
                    "GPU-{}-{}-{}-{}-{}",
                    &hex[..8],
                    &hex[8..12],
                    &hex[12..16],
                    &hex[16..20],
                    &hex[20..]
                )
            }
        })
    }
}

impl FromStr for GpuId {
    type Err = ParseGpuIdError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(&text.to_ascii_lowercase()).ok_or_else(|| ParseGpuIdError(text.to_owned()))
    }
}

fn parse(text: &str) -> Option<GpuId> {
    let parts: Vec<_> = text.split(':').map(str::trim).collect();
    Some(match parts.strip_prefix(&["pci"]).unwrap_or(&parts) {
        ["undefined"] => GpuId::Undefined,
        ["luid", high, low] => GpuId::Luid { high: hex::<u32>(high)? as i32, low: hex(low)? },
        ["drm", major, minor] => {
            GpuId::Drm { major: major.parse().ok()?, minor: minor.parse().ok()? }
        }
        [uuid] => {
            let digits = uuid
                .strip_prefix("gpu-")
                .or(uuid.strip_prefix("mig-"))
                .unwrap_or(uuid)
                .replace('-', "");
            GpuId::Uuid(hex::<u128>(&digits).filter(|_| digits.len() == 32)?.to_be_bytes())
        }
        [bus, slot] => pci("0", bus, slot)?,
        [domain, bus, slot] => pci(domain, bus, slot)?,
        _ => return None,
    })
}

fn pci(domain: &str, bus: &str, slot: &str) -> Option<GpuId> {
    let (device, function) = slot.split_once('.')?;
    Some(GpuId::Pci {
        domain: hex(domain)?,
        bus: hex(bus)?,
        device: hex(device)?,
        function: hex(function)?,
    })
}

fn hex<T: TryFrom<u128>>(digits: &str) -> Option<T> {
    let digits =
        Some(digits.strip_prefix("0x").unwrap_or(digits)).filter(|d| !d.starts_with('+'))?;
    u128::from_str_radix(digits, 16).ok()?.try_into().ok()
}

/// The text is no [`GpuId`].
///
/// ```
/// let error = "gpu 0".parse::<gpu_range::GpuId>().unwrap_err();
/// assert!(error.to_string().contains("0000:3b:00.0"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseGpuIdError(String);

impl fmt::Display for ParseGpuIdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?} is no GPU id: write a PCI address such as 0000:3b:00.0, a UUID of 32 digits, \
             drm:MAJOR:MINOR or luid:HIGH:LOW",
            self.0
        )
    }
}

impl Error for ParseGpuIdError {}

#[cfg(test)]
mod tests {
    use super::GpuId;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn other_tools_spellings_parse() {
        let pci = GpuId::Pci { domain: 0, bus: 0x3b, device: 0, function: 1 };
        for text in ["3b:00.1", " 00000000:3B:00.1\r\n", "PCI:0000:3b:00.1"] {
            assert_eq!(text.parse(), Ok(pci));
        }
        assert_eq!("MIG-01010101-0101-0101-0101-010101010101".parse(), Ok(GpuId::Uuid([1; 16])));
        for text in ["", "0", "3b:00", "100:00.0", "drm:226", "GPU-0101", "é:é.é"] {
            assert!(text.parse::<GpuId>().is_err(), "{text}");
        }
    }

    fn any_id() -> impl Strategy<Value = GpuId> {
        prop_oneof![
            Just(GpuId::Undefined),
            any::<(i32, u32)>().prop_map(|(high, low)| GpuId::Luid { high, low }),
            any::<(u32, u32)>().prop_map(|(major, minor)| GpuId::Drm { major, minor }),
            any::<(u32, u8, u8, u8)>().prop_map(|(domain, bus, device, function)| GpuId::Pci {
                domain,
                bus,
                device,
                function
            }),
            any::<[u8; 16]>().prop_map(GpuId::Uuid),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn display_round_trips_in_any_case(id in any_id()) {
            prop_assert_eq!(id.to_string().parse(), Ok(id));
            prop_assert_eq!(format!(" {id} ").to_uppercase().parse(), Ok(id));
        }
    }
}
