//! A `tracing` span's or event's fields, as a hit of a site.

use super::run_time_sites::keep;
use crate::callsite::Callsite;
use gpu_range_core::{
    AsWord, Color, Flag, Hit, OwnedHit, Spec, Table, Value, gate, hash::mix, sys::Once, text::Text,
};
use std::{fmt, ptr};
use tracing_core::{
    Metadata,
    field::{Field, Visit},
};

/// How many values of `domain` at one place act as domains. Later ones stay fields.
const DOMAINS: usize = 16;

/// The sites of one of `tracing`'s call sites.
struct Sites {
    metadata: &'static Metadata<'static>,
    /// Value 0 is the payload, and value `n + 1` is field `n`.
    value_names: Vec<&'static str>,
    plain: Once<Callsite>,
    in_domains: [Once<(&'static str, Callsite)>; DOMAINS],
}

impl Sites {
    #[inline]
    fn of(metadata: &'static Metadata<'static>) -> &'static Self {
        static ALL: Table<Sites> = Table::new();
        let new = || {
            let fields = metadata.fields().iter().map(|field| field.name());
            let value_names = ["payload"].into_iter().chain(fields).collect();
            Self { metadata, value_names, plain: Once::new(), in_domains: Default::default() }
        };
        ALL.find_or_add(
            mix(0, ptr::from_ref(metadata).addr() as u64),
            |sites| ptr::eq(sites.metadata, metadata),
            new,
        )
    }

    fn spec(&'static self) -> Spec {
        let metadata = self.metadata;
        let spec = Spec::named(metadata.name()).with(Flag::Payload).values(&self.value_names);
        let spec = if metadata.is_event() { spec.with(Flag::Formatted) } else { spec };
        spec.category(metadata.target())
            .with(Flag::InModule)
            .at(metadata.file().unwrap_or(""), metadata.line().unwrap_or(0))
    }

    /// `None` if this is a server's ordinary field: a host, a path, or one value of many.
    fn in_domain(&'static self, name: &str) -> Option<&'static Callsite> {
        if name.is_empty() || name.len() > 64 || name.contains(['.', '/', '@', '\0']) {
            return None;
        }
        let new = || {
            let name = keep(name);
            (name, Callsite::new(self.spec().domain(name)))
        };
        self.in_domains
            .iter()
            .map_while(|place| place.get_or_make(new))
            .find(|(known, _)| *known == name)
            .map(|(_, site)| site)
    }
}

pub(super) struct Fields {
    sites: &'static Sites,
    in_domain: Option<&'static Callsite>,
    hit: OwnedHit,
}

impl Fields {
    #[inline]
    pub(super) fn new(metadata: &'static Metadata<'static>) -> Self {
        Self { sites: Sites::of(metadata), in_domain: None, hit: OwnedHit::default() }
    }

    /// With the later values in place of its own. Those take its domain and colour, if they have none.
    pub(super) fn updated_by(mut self, later: &mut Self) -> Self {
        (later.in_domain, later.hit.color) =
            (later.in_domain.or(self.in_domain), later.hit.color.or(self.hit.color));
        (self.in_domain, self.hit.color) = (later.in_domain, later.hit.color);
        for index in 0..self.sites.value_names.len() {
            later.hit.value(index).into_iter().for_each(|value| self.hit.set(index, value));
        }
        self
    }

    fn set(&mut self, field: &Field, value: Value) {
        if self.set_option(field.name(), value).is_none() {
            self.hit.set(field.index() + 1, value);
        }
    }

    /// `None` if it is an ordinary field.
    fn set_option(&mut self, name: &str, value: Value) -> Option<()> {
        match (name, value) {
            ("message", Value::Str(text)) if self.sites.metadata.is_event() => {
                self.hit.label = Some(Box::new(Text::new(text)));
            }
            ("domain", Value::Str(name)) => self.in_domain = Some(self.sites.in_domain(name)?),
            ("color", Value::Str(text)) => self.hit.color = Some(text.parse().ok()?),
            // A small number is likelier an index than a blue that is nearly black.
            ("color", Value::I64(0x80..=0xffff_ffff) | Value::U64(0x80..=0xffff_ffff)) => {
                self.hit.color = Some(Color::hex(value.word().1 as u32));
            }
            ("payload", Value::I64(_) | Value::U64(_) | Value::F64(_)) => self.hit.set(0, value),
            _ => return None,
        }
        Some(())
    }

    /// Calls `record` with the hit, or with `None` if nothing would record it.
    #[inline]
    pub(super) fn with<R>(&self, record: impl FnOnce(Option<&Hit>) -> R) -> R {
        let plain = || self.sites.plain.get_or_make(|| Callsite::new(self.sites.spec()));
        match gate::is_open().then(|| self.in_domain.or_else(plain)?.admitted()) {
            Some(Some(site)) => self.hit.with(site, |hit| record(Some(hit))),
            _ => record(None),
        }
    }
}

macro_rules! visit {
    ($($method:ident($type:ty) => $variant:ident,)*) => {$(
        fn $method(&mut self, field: &Field, value: $type) {
            self.set(field, Value::$variant(value));
        }
    )*};
}

impl Visit for Fields {
    visit! {
        record_i64(i64) => I64, record_u64(u64) => U64, record_i128(i128) => I128,
        record_u128(u128) => U128, record_f64(f64) => F64, record_bool(bool) => Bool,
        record_str(&str) => Str,
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field, Value::Str(Text::format(format_args!("{value:?}")).as_str()));
    }
}
