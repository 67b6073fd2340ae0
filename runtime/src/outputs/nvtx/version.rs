//! Which releases of Nsight Systems can be given batches.
//!
//! Those up to 2025.5 accept them, but if a thread's ranges do not arrive in the order they
//! began, the import fails and drops the rest of the report. Batches cannot keep that order: a
//! live range, from any library, overtakes the ones that wait. No call tells those releases from
//! later ones, so the version is read from the tool's library.

use std::{fs::File, io::Read, path::Path};

type Version = [u32; 3];

const FIRST_THAT_SORTS: Version = [2025, 6, 3];
/// Longer than any version, so that one split between two reads is seen whole.
const OVERLAP: usize = 32;

/// The release's year and number, if `library` is one that would lose events.
pub(super) fn too_old(library: &Path) -> Option<[u32; 2]> {
    let version @ [year, number, _] = newest(File::open(library).ok()?)?;
    (version < FIRST_THAT_SORTS).then_some([year, number])
}

/// The greatest C string of the form `2025.3.2.0`.
fn newest(mut file: impl Read) -> Option<Version> {
    let (mut newest, mut chunk) = (None, Vec::new());
    while matches!(file.by_ref().take(1 << 16).read_to_end(&mut chunk), Ok(1..)) {
        let starts = (0..)
            .zip(chunk.windows(4))
            .filter(|(_, bytes)| *bytes == b"\x00202" || *bytes == b"\x00203");
        newest = starts.map(|(start, _)| parse(&chunk[start + 1..])).fold(newest, Option::max);
        chunk.drain(..chunk.len().saturating_sub(OVERLAP));
    }
    newest
}

fn parse(bytes: &[u8]) -> Option<Version> {
    let text = std::ffi::CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()?;
    let mut numbers = text.split('.').map(|number| number.parse().ok());
    let version = [numbers.next()??, numbers.next()??, numbers.next()??];
    numbers.next()?.map(|_| version)
}

#[cfg(test)]
mod tests {
    use super::newest;
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), cases: 32, ..Default::default() })]

        #[test]
        fn a_version_is_found_wherever_a_read_splits_it(padding in 65_500..65_540usize) {
            let mut file = b"\x002025.5.2.0\x00\x002027.1\x00x2028.1.1.0\x00".to_vec();
            file.resize(padding, b'x');
            file.extend(b"\x002025.10.1.0\x00");
            prop_assert_eq!(newest(&file[..]), Some([2025, 10, 1]));
        }
    }
}
