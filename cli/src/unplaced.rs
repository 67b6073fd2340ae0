//! Finds the nesting of ranges that name no node, as all in version 1 do.
//!
//! A range is written after those inside it, so read backwards its parent is always on a stack.
//! They wait in a temporary file, which keeps memory flat.

use gpu_range_trace::{NodeId, ROOT, RowId, Table};
use std::{
    collections::HashMap,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
};
use tempfile::SpooledTempFile;

const RECORD: usize = 40;
const CHUNK: u64 = RECORD as u64 * 8192;

pub struct Unplaced(BufWriter<SpooledTempFile>);

struct Open {
    node: NodeId,
    begin: u64,
    end: u64,
    nested: u64,
}

impl Default for Unplaced {
    fn default() -> Self {
        Self(BufWriter::with_capacity(CHUNK as usize, SpooledTempFile::new(8 << 20)))
    }
}

impl Unplaced {
    /// Each thread's ranges must come in the order in which they ended.
    pub fn add(&mut self, thread: [u64; 2], row: RowId, begin: u64, end: u64) -> io::Result<()> {
        let record = [thread[0], thread[1], row as u64, begin, end].map(u64::to_ne_bytes);
        self.0.write_all(record.as_flattened())
    }

    pub fn count_in(self, table: &mut Table) -> io::Result<()> {
        let (mut file, mut chunk) = (self.0.into_inner()?, Vec::new());
        let (mut left, mut stacks) = (file.stream_position()?, HashMap::<_, Vec<Open>>::new());
        let count = |table: &mut Table, open: Open| {
            table.add(open.node, open.end - open.begin, open.nested);
        };
        while left != 0 {
            chunk.resize(left.min(CHUNK) as usize, 0);
            left = file.seek(SeekFrom::Start(left - chunk.len() as u64))?;
            file.read_exact(&mut chunk)?;
            for record in chunk.rchunks_exact(RECORD) {
                let [process, thread, row, begin, end] =
                    std::array::from_fn(|index| u64::from_ne_bytes(record.as_chunks().0[index]));
                let stack = stacks.entry([process, thread]).or_default();
                while let Some(open) = stack.pop_if(|open| begin < open.begin || open.end < end) {
                    count(table, open);
                }
                let parent = stack.last_mut().map_or(ROOT, |parent| {
                    parent.nested = parent.nested.saturating_add(end - begin);
                    parent.node
                });
                stack.push(Open { node: table.node(parent, row as RowId), begin, end, nested: 0 });
            }
        }
        stacks.into_values().flatten().for_each(|open| count(table, open));
        Ok(())
    }
}
