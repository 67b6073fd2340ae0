//! A file's text, a piece at a time.

use super::progress::Progress;
use encoding_rs::{Decoder, UTF_8};
use flate2::read::MultiGzDecoder;
use gpu_range_core::notice_once;
use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

const PIECE: usize = 1 << 18;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub struct Text {
    source: Box<dyn Read>,
    decoder: Decoder,
    bytes: Vec<u8>,
    held: String,
    /// How much of `held` has been used.
    used: usize,
    /// The line that `held` starts in.
    first_line: usize,
    pub has_ended: bool,
    /// Whether it ended inside a member of a gzip file.
    pub is_cut: bool,
}

impl Text {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (file, length): (Box<dyn Read>, _) = if path == Path::new("-") {
            (Box::new(io::stdin()), 0)
        } else {
            (Box::new(File::open(path)?), path.metadata()?.len())
        };
        let (mut file, mut magic) = (Progress::new(file, path, length), Vec::new());
        file.by_ref().take(2).read_to_end(&mut magic)?;
        let is_gzip = magic == GZIP_MAGIC;
        let file = io::Cursor::new(magic).chain(file);
        Ok(Self {
            source: if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) },
            decoder: UTF_8.new_decoder(),
            bytes: Vec::new(),
            held: String::new(),
            used: 0,
            first_line: 1,
            has_ended: false,
            is_cut: false,
        })
    }

    /// What has been read and not yet used.
    pub fn rest(&self) -> &str {
        &self.held[self.used..]
    }

    pub fn advance(&mut self, length: usize) {
        self.used += length;
    }

    /// The line that the rest starts in.
    pub fn line(&self) -> usize {
        self.first_line + memchr::memchr_iter(b'\n', &self.held.as_bytes()[..self.used]).count()
    }

    /// Adds a piece to the rest, or doubles it. Says `false` if the text had ended.
    pub fn read_more(&mut self) -> io::Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        self.first_line = self.line();
        self.held.drain(..std::mem::take(&mut self.used));
        self.bytes.clear();
        let wanted = PIECE.max(self.held.len());
        match self.source.by_ref().take(wanted as u64).read_to_end(&mut self.bytes) {
            Ok(length) => self.has_ended = length < wanted,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                (self.has_ended, self.is_cut) = (true, true);
            }
            Err(error) => return Err(error),
        }
        self.held.reserve(self.decoder.max_utf8_buffer_length(self.bytes.len()).unwrap_or(0));
        // Never the last piece for the decoder: a character that is cut goes with its line.
        let (_, _, is_malformed) =
            self.decoder.decode_to_string(&self.bytes, &mut self.held, false);
        if is_malformed {
            notice_once!("a trace has text that is not UTF-8, which is shown as \u{fffd}");
        }
        Ok(true)
    }

    /// Passes over white space and these characters, and gives the next one.
    #[inline]
    pub fn skip(&mut self, marks: &[u8]) -> io::Result<Option<u8>> {
        loop {
            match self.held.as_bytes().get(self.used).copied() {
                Some(byte) if byte.is_ascii_whitespace() || marks.contains(&byte) => self.used += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.read_more()? => {}
                None => return Ok(None),
            }
        }
    }
}
