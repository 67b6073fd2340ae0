//! Where one range's time went.

/// In nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Times {
    /// From its beginning to its end, less `waited`.
    pub length: u64,
    /// What is known to be its own.
    pub own: u64,
    /// In the ranges straight inside it.
    pub nested: u64,
    /// What ranges of its row inside it have counted already.
    pub recursive: u64,
    /// How long the recorder made its thread wait meanwhile.
    pub waited: u64,
}

impl Times {
    /// For a range in which nothing nests.
    pub fn whole(length: u64) -> Self {
        Self { length, own: length, ..Self::default() }
    }

    /// Works `length` and `own` out, for a range whose ends lie `span` apart.
    pub fn with_span(self, span: u64, unseen: u64) -> Self {
        let length = span.saturating_sub(self.waited);
        Self { length, own: length.saturating_sub(self.nested).saturating_sub(unseen), ..self }
    }

    /// The part of its length in which a nested range might have gone unrecorded.
    #[inline]
    pub fn unseen(&self) -> u64 {
        self.length.saturating_sub(self.nested.wrapping_add(self.own))
    }
}
