//! Records know a stream by an id, and the program names it by its handle.

use super::retiring::Retiring;
use gpu_range_core::{Api, Named, names};

enum Known {
    Alive {
        handle: usize,
    },
    /// Its handle may be another's by now.
    Destroyed {
        name: Option<String>,
    },
}

#[derive(Default)]
pub(super) struct Streams(Retiring<u32, Known>);

impl Streams {
    pub(super) fn create(&mut self, id: u32, handle: usize) {
        self.0.entries.insert(id, Known::Alive { handle });
    }

    pub(super) fn destroy(&mut self, id: u32) {
        let name = self.given_name(id);
        self.0.entries.insert(id, Known::Destroyed { name });
        self.0.retire(id);
    }

    pub(super) fn name(&self, id: u32) -> String {
        self.given_name(id).unwrap_or_else(|| format!("stream {id}"))
    }

    fn given_name(&self, id: u32) -> Option<String> {
        match self.0.entries.get(&id)? {
            Known::Alive { handle } => names::given(Named::Stream(Api::Cuda, *handle)),
            Known::Destroyed { name } => name.clone(),
        }
    }
}
