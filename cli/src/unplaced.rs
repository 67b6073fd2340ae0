//! Finds the nesting of ranges that name no node, as all in version 1 do.
//!
//! A range is written after those inside it, so read backwards its parent is always on a stack.
//! They wait in a temporary file, which keeps memory flat.

use gpu_range_trace::{NodeId, ROOT, RowId, Table, Times};
use std::{
    collections::HashMap,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
};
use tempfile::SpooledTempFile;

const RECORD: usize = 48;
const CHUNK: u64 = RECORD as u64 * 8192;

pub struct Unplaced(BufWriter<SpooledTempFile>);

/// A range whose nested ranges are being read.
struct Enclosing {
    node: NodeId,
    begin: u64,
    end: u64,
    nested: u64,
    is_open: bool,
    /// When its last nested range ended.
    last_nested: Option<u64>,
}

impl Default for Unplaced {
    fn default() -> Self {
        Self(BufWriter::with_capacity(CHUNK as usize, SpooledTempFile::new(8 << 20)))
    }
}

impl Unplaced {
    /// Each thread's ranges must come in the order in which they ended.
    pub fn add(
        &mut self,
        thread: [u64; 2],
        row: RowId,
        [begin, end]: [u64; 2],
        is_open: bool,
    ) -> io::Result<()> {
        let record =
            [thread[0], thread[1], row as u64, begin, end, is_open.into()].map(u64::to_ne_bytes);
        self.0.write_all(record.as_flattened())
    }

    pub fn count_in(self, table: &mut Table) -> io::Result<()> {
        let (mut file, mut chunk) = (self.0.into_inner()?, Vec::new());
        let (mut left, mut stacks) = (file.stream_position()?, HashMap::<_, Vec<Enclosing>>::new());
        while left != 0 {
            chunk.resize(left.min(CHUNK) as usize, 0);
            left = file.seek(SeekFrom::Start(left - chunk.len() as u64))?;
            file.read_exact(&mut chunk)?;
            for record in chunk.rchunks_exact(RECORD) {
                let [process, thread, row, begin, end, is_open] =
                    std::array::from_fn(|index| u64::from_ne_bytes(record.as_chunks().0[index]));
                let stack = stacks.entry([process, thread]).or_default();
                while let Some(range) = stack.pop_if(|range| begin < range.begin || range.end < end)
                {
                    range.count_in(table);
                }
                let parent = stack.last_mut().map_or(ROOT, |parent| {
                    parent.nested = parent.nested.saturating_add(end - begin);
                    parent.last_nested.get_or_insert(end);
                    parent.node
                });
                let (node, is_open) = (table.node(parent, row as RowId), is_open != 0);
                stack.push(Enclosing { node, begin, end, nested: 0, is_open, last_nested: None });
            }
        }
        stacks.into_values().flatten().for_each(|range| range.count_in(table));
        Ok(())
    }
}

impl Enclosing {
    fn count_in(self, table: &mut Table) {
        let Self { node, begin, end, nested, is_open, last_nested } = self;
        // A range too young to have an event may have begun in an open one.
        let unseen = if is_open { end - last_nested.unwrap_or(begin) } else { 0 };
        let times = Times { nested, ..Times::default() }.with_span(end - begin, unseen);
        let times = table.with_recursion(node, times);
        if is_open { table.add_open(node, times) } else { table.add(node, times) }
    }
}
