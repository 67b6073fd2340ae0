//! A file that is strict JSON whenever its process dies.
//!
//! A fatal signal cuts a write short at any page. So the closing bracket stands ahead, after a
//! stretch of spaces; events replace the spaces, and none that fits in a page straddles two.

use super::{descriptor::Descriptor, mapping::Mapping};
use std::{
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    iter,
};

const PAGE: u64 = 4096;
/// Moving the bracket takes two steps, so it moves seldom: by a quarter of the file, up to this.
const LONGEST_STRIDE: u64 = 4 << 20;
pub(super) const CLOSING: &[u8] = b"\n]\n";

pub(super) struct ValidFile {
    descriptor: Descriptor,
    /// Where the events end, and where `CLOSING` stands.
    end: u64,
    closing: u64,
    wants_mapping: bool,
    mapping: Option<Mapping>,
    staged: Vec<u8>,
}

fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

impl ValidFile {
    /// The file must be empty. `opening` ends with an event.
    pub(super) fn new(
        mut descriptor: Descriptor,
        opening: &[u8],
        wants_mapping: bool,
    ) -> io::Result<Self> {
        descriptor.with(|file| write_at(file, 0, &[opening, CLOSING].concat()))?;
        let end = opening.len() as u64;
        Ok(Self { descriptor, end, closing: end, wants_mapping, mapping: None, staged: Vec::new() })
    }

    /// Adds events, each of which starts with a comma and a new line.
    #[inline]
    pub(super) fn append(&mut self, events: &[u8]) -> io::Result<()> {
        if self.mapping.as_mut().is_some_and(|mapping| mapping.store(self.end, events)) {
            self.end += events.len() as u64;
            return Ok(());
        }
        self.write(events)
    }

    fn write(&mut self, events: &[u8]) -> io::Result<()> {
        let Self { descriptor, end, closing, wants_mapping, mapping, staged } = self;
        lay_out(events, *end, staged);
        let new_end = *end + staged.len() as u64;
        descriptor.with(|file| {
            if new_end > *closing {
                let further = new_end + (new_end / 4).clamp(PAGE, LONGEST_STRIDE);
                *closing = move_closing(file, *closing, further.next_multiple_of(PAGE))?;
                // Where a file cannot be mapped, each event takes a write.
                *mapping = wants_mapping.then(|| Mapping::new(file, *end..*closing).ok()).flatten();
            }
            write_at(file, *end, staged)
        })?;
        *end = new_end;
        Ok(())
    }

    /// Takes the spaces away.
    pub(super) fn finish(mut self) -> io::Result<()> {
        self.mapping = None;
        self.descriptor.with(|file| {
            write_at(file, self.end, CLOSING)?;
            file.set_len(self.end + CLOSING.len() as u64)
        })
    }
}

fn move_closing(mut file: &File, from: u64, to: u64) -> io::Result<u64> {
    let mut left = (to + CLOSING.len() as u64 - file.seek(SeekFrom::End(0))?.min(to)) as usize;
    let spaces = vec![b' '; left.min(128 << 10)];
    while left != 0 {
        let length = left.min(spaces.len());
        file.write_all(&spaces[..length])?;
        left -= length;
    }
    // Between these two, the file lacks its bracket. As stores, they are nanoseconds apart.
    const BLANK: &[u8] = &[b' '; CLOSING.len()];
    let Ok(mut mapping) = Mapping::new(file, from..to + CLOSING.len() as u64) else {
        return write_at(file, from, BLANK).and_then(|()| write_at(file, to, CLOSING)).map(|()| to);
    };
    // The first two change nothing, and take the page faults.
    for (offset, bytes) in [(from, CLOSING), (to, BLANK), (from, BLANK), (to, CLOSING)] {
        std::hint::black_box(&mut mapping).store(offset, bytes);
    }
    Ok(to)
}

/// Copies events that will stand at `offset`, with spaces before each that would straddle a page.
fn lay_out(mut events: &[u8], offset: u64, staged: &mut Vec<u8>) {
    let starts_event = |pair: &[u8]| pair == b",\n";
    staged.clear();
    loop {
        let room = (PAGE - (offset + staged.len() as u64) % PAGE) as usize;
        if events.len() <= room {
            return staged.extend_from_slice(events);
        }
        let fitting = events[..events.len().min(room + 2)].windows(2).rposition(starts_event);
        let (length, padding) = match fitting.unwrap_or(0) {
            0 if room == PAGE as usize => {
                let next = events[1..].windows(2).position(starts_event);
                (next.map_or(events.len(), |index| index + 1), 0)
            }
            length => (length, room - length),
        };
        staged.extend_from_slice(&events[..length]);
        staged.extend(iter::repeat_n(b' ', padding));
        events = &events[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::{PAGE, lay_out};
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), cases: 64, ..Default::default() })]

        #[test]
        fn a_write_that_is_cut_at_any_page_is_valid(
            lengths in prop::collection::vec(prop_oneof![0..200_usize, 4080..4093_usize], 0..40),
            offset in 0..2 * PAGE,
            long in 4093..9000_usize,
        ) {
            let mut texts: Vec<_> = lengths.iter().map(|length| "x".repeat(*length)).collect();
            let laid_out = |texts: &[String]| {
                let events: String = texts.iter().map(|text| format!(",\n\"{text}\"")).collect();
                let mut staged = Vec::new();
                lay_out(events.as_bytes(), offset, &mut staged);
                staged
            };
            let parse = |bytes: &[u8]| serde_json::from_slice::<Vec<String>>(&[b"[\"\"", bytes, b"]"].concat());
            let staged = laid_out(&texts);
            for cut in ((PAGE - offset % PAGE) as usize..staged.len()).step_by(PAGE as usize) {
                prop_assert!(parse(&staged[..cut]).is_ok());
            }
            texts.insert(texts.len() / 2, "y".repeat(long));
            prop_assert_eq!(&parse(&laid_out(&texts))?[1..], texts);
        }
    }
}
