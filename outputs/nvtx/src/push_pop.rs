//! Push/pop ranges, live and batched.

use crate::{
    abi, as_text, batch, clock::Clock, handles::Handles, layout::Numbers, live, open_values,
    schema::Role, table, typed,
};
use gpu_range_core::{Flag, Hit, VALUE_LIMIT, Value};

// The note that core keeps for a range says how it was opened. Zero is a plain live range.
/// It is batched and adds nothing to its site. The other bits are its begin time.
const STAMPED: u64 = 1;
/// It is batched with values, which are in the place that the bits from `PLACE_SHIFT` give.
const STAMPED_WITH_VALUES: u64 = 2;
/// It is a C call, whose arguments are in such a place.
const HAS_ARGUMENTS: u64 = 4;
/// It began a batch.
const ROOT: u64 = 8;
/// A second range shows its values as text.
const SHOWN_AS_TEXT: u64 = 16;
const PLACE_SHIFT: u32 = 5;

#[inline]
pub(crate) fn push(site: &Handles, hit: &Hit) -> Option<u64> {
    match batch::clock_for(site) {
        None if hit.is_bare() && !site.is_special => live::push(site.domain, &site.bare),
        None => push_live(site, hit),
        Some(clock) if hit.is_bare() && site.bare_schema.get().is_some() => {
            Some(clock.now() << 1 | STAMPED)
        }
        Some(clock) => push_batched(site, hit, clock),
    }
}

#[inline]
pub(crate) fn pop(site: &Handles, note: u64, returned: Option<&Value>) {
    if note & STAMPED != 0 {
        if let Some(schema) = site.bare_schema.get() {
            batch::add(schema, Some(note >> 1), site.label_and_style(site.site.color()), &[]);
        }
    } else if note & STAMPED_WITH_VALUES != 0 {
        pop_batched(site, note);
    } else if note == 0 && returned.is_none() && !batch::is_open() {
        live::pop(site.domain);
    } else {
        pop_live(site, note, returned);
    }
}

/// The tool takes a batched range whole, so its values wait for its end.
#[inline(never)]
fn push_batched(site: &Handles, hit: &Hit, clock: Clock) -> Option<u64> {
    let place = open_values::keep(|open| {
        open.numbers.set(hit.values());
        let schema = site.layouts.get(Role::Range, &open.numbers).schema?;
        if hit.is_bare() {
            site.bare_schema.set_static(schema);
        }
        open.stamp = Some((schema, hit.color(), clock.now()));
        Some(())
    });
    match place {
        Some(place) => Some((place as u64) << PLACE_SHIFT | STAMPED_WITH_VALUES),
        None => push_live(site, hit),
    }
}

#[inline(never)]
fn pop_batched(site: &Handles, note: u64) {
    open_values::take((note >> PLACE_SHIFT) as usize, |open| {
        if let Some((schema, color, begin)) = open.stamp {
            batch::add(schema, Some(begin), site.label_and_style(color), open.numbers.words());
        }
    });
}

#[inline(never)]
fn push_live(site: &Handles, hit: &Hit) -> Option<u64> {
    let note = match site.site.has(Flag::Returns).then(|| push_call(site, hit)).flatten() {
        Some(place) => (place as u64) << PLACE_SHIFT | HAS_ARGUMENTS,
        None => match typed::send(site, hit, live::push) {
            (None, _) => return None,
            (_, false) if as_text::push(site, hit).is_some() => SHOWN_AS_TEXT,
            _ => 0,
        },
    };
    if site.site.has(Flag::Batch) || site.opens_any_batch && !batch::is_open() {
        batch::open_root();
        return Some(note | ROOT);
    }
    Some(note)
}

#[inline(never)]
fn pop_live(site: &Handles, note: u64, returned: Option<&Value>) {
    if note & ROOT != 0 {
        batch::close_root();
    }
    // Under `nsys -c nvtx`, this very pop may close the window.
    if note & ROOT != 0 || site.site.has(Flag::Capture) {
        batch::submit();
    }
    batch::submit_if_old();
    let place = (note >> PLACE_SHIFT) as usize;
    if note & HAS_ARGUMENTS != 0
        && open_values::take(place, |open| pop_call(site, &mut open.numbers, returned))
            == Some(true)
    {
        return;
    }
    if note & SHOWN_AS_TEXT != 0 {
        as_text::pop(site);
    }
    if let Some(result) = returned {
        let mut values = [None; VALUE_LIMIT];
        values[place_of_result(site)] = Some(*result);
        as_text::mark(site, &Hit::new(site.site, &values));
    }
    live::pop(site.domain);
}

/// nsys drops a pop's payload if the push had one, so a C call's arguments go with its result.
fn push_call(site: &Handles, hit: &Hit) -> Option<usize> {
    table::pop_with()?;
    open_values::keep(|open| {
        open.numbers.set(hit.values());
        if !open.numbers.is_empty() {
            let layout = site.layouts.get(Role::Live, &open.numbers);
            layout.schema.filter(|_| !layout.has_text)?;
        }
        live::push(site.domain, &site.attributes(hit)).map(drop)
    })
}

/// Says whether the tool took it.
fn pop_call(site: &Handles, arguments: &mut Numbers, returned: Option<&Value>) -> bool {
    if let Some(result) = returned {
        arguments.add(place_of_result(site), result);
    }
    let pop = &mut |payloads: &[abi::PayloadData]| {
        // SAFETY: the domain is the tool's, and the payloads outlive the call.
        table::pop_with().map(|pop| unsafe { pop(site.domain, payloads.as_ptr(), payloads.len()) });
    };
    !arguments.is_empty()
        && typed::with_payloads(site, arguments, &[returned.copied()], pop).is_some()
}

fn place_of_result(site: &Handles) -> usize {
    site.site.value_names().len().saturating_sub(1)
}
