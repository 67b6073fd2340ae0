//! A gzip file is a series of members, each complete in itself. So a trace is whole after each one.

use std::{io, path::Path};
use zlib_rs::{DeflateConfig, ReturnCode, crc32::get_crc_table};

/// Lazy matching starts here. On kernels' long names it saves a sixth more than 6, and is as quick.
const LEVEL: i32 = 7;
/// A window of 32 KiB, with gzip's header and trailer.
const WINDOW_BITS: i32 = 15 + 16;
/// The magic number and the method. It has no flags, time or system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];

pub(super) fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

pub(super) fn compressed(text: &[u8]) -> io::Result<Vec<u8>> {
    // The bound is for zlib's header and trailer, which are 12 bytes shorter.
    let mut member = vec![0; zlib_rs::compress_bound(text.len()) + 12];
    let config = DeflateConfig { level: LEVEL, window_bits: WINDOW_BITS, ..Default::default() };
    let (written, ReturnCode::Ok) = zlib_rs::compress_slice(&mut member, text, config) else {
        return Err(io::ErrorKind::OutOfMemory.into());
    };
    let length = written.len();
    member.truncate(length);
    Ok(member)
}

/// Members that hold `text` as it is. Setting up a compressor would cost far more.
pub(super) fn stored(text: &[u8]) -> Vec<u8> {
    let mut members = Vec::with_capacity(text.len() + 64);
    for block in text.chunks(u16::MAX.into()) {
        let length = block.len() as u16;
        // The 1 marks a stored block, and the member's last.
        for part in [&HEADER[..], &[1], &length.to_le_bytes(), &(!length).to_le_bytes(), block] {
            members.extend_from_slice(part);
        }
        members.extend([crc32(block), length.into()].map(u32::to_le_bytes).as_flattened());
    }
    members
}

/// In a debug build the library's takes 8 KiB of stack, which the program's thread may not have.
fn crc32(bytes: &[u8]) -> u32 {
    let table = get_crc_table();
    !bytes.iter().fold(!0, |crc, byte| table[usize::from(crc as u8 ^ byte)] ^ (crc >> 8))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use std::io::Read;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), cases: 24, ..Default::default() })]

        #[test]
        fn another_library_reads_any_series_of_members(
            pieces in prop::collection::vec(
                (prop::collection::vec(any::<u8>(), 1..300), prop_oneof![1..3_usize, 200..500_usize], any::<bool>()),
                1..4,
            ),
        ) {
            let (mut file, mut whole, mut read) = (Vec::new(), Vec::new(), Vec::new());
            for (bytes, times, is_stored) in pieces {
                let text = bytes.repeat(times);
                file.extend(if is_stored { super::stored(&text) } else { super::compressed(&text)? });
                whole.extend(text);
            }
            flate2::read::MultiGzDecoder::new(&file[..]).read_to_end(&mut read)?;
            prop_assert!(read == whole);
        }
    }
}
