//! Which releases of Nsight Systems can be given batches.
//!
//! Those up to 2025.5 accept them, but if a thread's ranges do not arrive in the order they
//! began, the import fails and drops the rest of the report. Batches cannot keep that order: a
//! live range, from any library, overtakes the ones that wait. No call tells those releases from
//! later ones, so the version is read from the tool's library.

use gpu_range_core::sys::file;
use std::ffi::CStr;

/// A year and a number.
type Release = (u32, u32);

const FIRST_KNOWN_TO_SORT: Release = (2026, 1);

/// False too where the version cannot be read.
pub(crate) fn keeps_batches(library: &CStr) -> bool {
    let mut search = Search::NEW;
    file::scan(library, |piece| search.read(piece));
    search.newest >= FIRST_KNOWN_TO_SORT
}

/// For the C strings of the form `2025.3.2.0`.
struct Search {
    /// The greatest so far, or zeros.
    newest: Release,
    numbers: [u32; 4],
    dots: usize,
}

const NO_VERSION: usize = usize::MAX;

impl Search {
    const NEW: Self = Self { newest: (0, 0), numbers: [0; 4], dots: NO_VERSION };

    fn read(&mut self, mut rest: &[u8]) {
        let Self { mut newest, mut numbers, mut dots } = *self;
        // A slice pattern is quick in debug builds too, and the library has 15 MB.
        while let [byte, after @ ..] = rest {
            rest = after;
            match *byte {
                0 => {
                    if dots == 3 && numbers[0] / 100 == 20 {
                        newest = newest.max((numbers[0], numbers[1]));
                    }
                    (numbers, dots) = ([0; 4], 0);
                }
                b'.' if dots < 3 => dots += 1,
                digit @ b'0'..=b'9' if dots <= 3 && numbers[dots] < 10_000 => {
                    numbers[dots] = numbers[dots] * 10 + u32::from(digit - b'0');
                }
                _ => dots = NO_VERSION,
            }
        }
        *self = Self { newest, numbers, dots };
    }
}

#[cfg(test)]
mod tests {
    use super::{Search, keeps_batches};
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn a_library_with_no_version_gets_no_batches() {
        assert!(!keeps_batches(c"missing.so") && !keeps_batches(c"Cargo.toml"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), cases: 32, ..Default::default() })]

        #[test]
        fn a_version_is_found_wherever_a_read_splits_it(padding in 8170..8200usize) {
            let mut file = b"\x002025.5.2.0\x00\x002027.1\x00x2028.1.1.0\x0020290.1.1.0\x002030.1.1.1.0\x00".to_vec();
            file.resize(padding, b'x');
            file.extend(b"\x002025.10.1.0\x00");
            let mut search = Search::NEW;
            file.chunks(8192).for_each(|piece| search.read(piece));
            prop_assert_eq!(search.newest, (2025, 10));
        }
    }
}
