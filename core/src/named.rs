//! The things that a program can name.

/// Whose handle a stream's is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant is an API's name")]
pub enum Api {
    Cuda,
    Hip,
}

/// What can be given a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Named {
    /// The calling thread.
    Thread,
    /// A device, by its ordinal.
    Device(u32),
    /// A stream, by its handle.
    Stream(Api, usize),
}
