//! Counters' tracks.

use crate::{
    abi,
    handles::Handles,
    names::{self, Purpose},
    schema, table,
};
use gpu_range_core::{AsWord, Value, ValueType};

/// `None` if the tool has no counters.
pub(crate) fn sample(site: &Handles, sample: &Value) -> Option<()> {
    let (r#type, bits) = match sample.sample() {
        (ValueType::U64, bits) if i64::try_from(bits).is_err() => Value::F64(bits as f64).word(),
        (ValueType::U64, bits) => (ValueType::I64, bits),
        word => word,
    };
    // SAFETY: the domain and the id are the tool's.
    counter_id(site, r#type).and_then(|id| unsafe {
        match r#type {
            ValueType::F64 => {
                table::sample_float().map(|send| send(site.domain, id, f64::from_bits(bits)))
            }
            _ => table::sample_integer().map(|send| send(site.domain, id, bits as i64)),
        }
    })
}

/// The id of the site's track. Sites with the same name share one.
fn counter_id(site: &Handles, r#type: ValueType) -> Option<u64> {
    let register = || {
        let counter = abi::CounterAttr {
            struct_size: size_of::<abi::CounterAttr>(),
            schema_id: schema::entry_type(r#type),
            name: site.site.c_label().as_ptr(),
            description: 0,
            scope_id: 0,
            semantics: 0,
            counter_id: 0,
        };
        // SAFETY: the description and its name outlive the call.
        table::register_counter().map_or(0, |register| unsafe { register(site.domain, &counter) })
    };
    let is_float = r#type == ValueType::F64;
    let purpose = if is_float { Purpose::FloatCounter } else { Purpose::IntegerCounter };
    let tell = || Some(names::once(site.domain, purpose, site.site.label(), &register)?.id);
    let place = &site.counters[usize::from(is_float)];
    *place.get().unwrap_or_else(|| place.try_set(Box::new(tell())).0)
}
