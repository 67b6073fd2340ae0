//! The rows for what no range owns.

use gpu_range_trace::{Key, NodeId, ROOT, Table, format};
use std::{collections::HashMap, sync::Arc};

/// Threads with further names share the row of those with none.
const ROW_LIMIT: usize = 256;

pub(super) type ThreadName = Option<Arc<str>>;

/// By the name of the threads.
#[derive(Default)]
pub(super) struct Outside(HashMap<Arc<str>, NodeId>);

impl Outside {
    /// The node itself, unless it is the root.
    pub(super) fn owner(&mut self, node: NodeId, thread: &ThreadName, table: &mut Table) -> NodeId {
        if node != ROOT {
            return node;
        }
        let has_row = |name: &&Arc<str>| self.0.len() < ROW_LIMIT || self.0.contains_key(*name);
        let name = thread.as_ref().filter(has_row).filter(|name| ***name != *"main");
        *self.0.entry(name.cloned().unwrap_or_default()).or_insert_with_key(|name| {
            let label =
                if name.is_empty() { format::OUTSIDE.into() } else { format::outside_on(name) };
            let row = table.row(Key::labelled(&label));
            table.node(ROOT, row)
        })
    }
}
