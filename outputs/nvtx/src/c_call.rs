//! The ranges of C calls. nsys drops a pop's payload if the push had one, so the arguments wait
//! here and go with the result.

use crate::{abi::PayloadData, handles::Handles, live, schema::Role, table, typed};
use gpu_range_core::{Hit, OwnedValue, VALUE_LIMIT, Value, sys::NoDropLocal};

/// The arguments of the thread's open calls. Those in different domains may end in any order.
struct Arguments {
    /// Each with its call's number.
    open: Vec<(u64, Option<OwnedValue>)>,
    calls: u64,
}

const NONE: Arguments = Arguments { open: Vec::new(), calls: 0 };

thread_local!(static ARGUMENTS: NoDropLocal<Arguments> = const { NoDropLocal::new(NONE) });

/// Gives the call's number, unless the tool cannot take its arguments later.
pub(crate) fn push(site: &Handles, hit: &Hit) -> Option<u64> {
    table::pop_with()?;
    if hit.values().iter().any(Option::is_some) {
        site.layouts.get(Role::Live, hit.values()).schema?;
    }
    NoDropLocal::with(&ARGUMENTS, |Arguments { open, calls }| {
        live::push(site.domain, &site.attributes(hit))?;
        *calls += 1;
        for value in hit.values() {
            open.push((*calls, value.map(OwnedValue::new)));
        }
        Some(*calls)
    })?
}

/// `None` if there was nothing to send with the pop, or the tool refused it.
pub(crate) fn pop(site: &Handles, call: u64, returned: Option<&Value>) -> Option<()> {
    let send = &mut |payloads: &[PayloadData]| {
        // SAFETY: the domain is the tool's, and the payloads outlive the call.
        table::pop_with().map(|pop| unsafe { pop(site.domain, payloads.as_ptr(), payloads.len()) });
    };
    NoDropLocal::with(&ARGUMENTS, |Arguments { open, .. }| {
        let arguments = open
            .iter()
            .filter(|(own, _)| *own == call)
            .map(|(_, value)| value.as_ref().map(OwnedValue::get));
        let sent = with_result(site, arguments, returned, |values| {
            values.iter().any(Option::is_some).then(|| typed::with_payloads(site, values, send))?
        });
        open.retain(|(own, _)| *own != call);
        sent
    })?
}

/// Lends the site's values, of which the result is the last.
pub(crate) fn with_result<'a, R>(
    site: &Handles,
    arguments: impl IntoIterator<Item = Option<Value<'a>>>,
    returned: Option<&Value<'a>>,
    send: impl FnOnce(&[Option<Value>]) -> R,
) -> R {
    let mut values = [None; VALUE_LIMIT];
    let values = &mut values[..site.site.value_names().len()];
    values.iter_mut().zip(arguments).for_each(|(place, argument)| *place = argument);
    if let Some(last) = values.last_mut() {
        *last = returned.copied();
    }
    send(values)
}

pub(crate) fn release_thread() {
    NoDropLocal::with(&ARGUMENTS, |arguments| *arguments = NONE);
}
