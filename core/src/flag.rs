//! The yes-or-no properties of a site.

/// A property that a site has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// The label is a template, and each hit brings its text.
    Formatted,
    /// Each hit brings a name of its own.
    NamedPerHit,
    /// The first value is the payload.
    Payload,
    /// The last value name is for the result, which comes with the pop.
    Returns,
    /// It makes marks or samples.
    Instant,
    /// The last value is a correlation id, which nested events carry too.
    Correlates,
    /// It is no annotation, but stands for the stretches in which a thread works for a parent.
    Adopts,
    /// Its values go to a range that is open.
    AddsFields,
    /// It wraps an iterator or a stream, so each of its ranges is a call of its own.
    Items,
    /// Its category is its module, which tells it from other sites with its label.
    InModule,
    /// Its ranges may overlap others.
    StartEnd,
    /// The ranges nested in its own may reach a tool in bulk.
    Batch,
    /// It holds the capture window open.
    Capture,
    /// It waits for the GPU at both ends.
    Sync,
    /// It is off unless the filter includes it.
    Verbose,
}

impl Flag {
    /// The flags that users set, by the name of the option.
    pub const OPTIONS: [(&str, Self); 5] = [
        ("start_end", Self::StartEnd),
        ("batch", Self::Batch),
        ("capture", Self::Capture),
        ("sync", Self::Sync),
        ("verbose", Self::Verbose),
    ];
}
