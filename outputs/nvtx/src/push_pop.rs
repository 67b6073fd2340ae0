//! Push/pop ranges, live and batched.

use crate::{as_text, batch, c_call, handles::Handles, live, schema::Role, typed};
use gpu_range_core::{Flag, Hit, Value};

// The note that core keeps for a range says how it was opened. Zero is a plain live range.
/// It waits in the lane whose number follows the flags.
const BATCHED: u64 = 1;
/// It is the C call whose number follows the flags.
const C_CALL: u64 = 2;
/// It began a batch.
const ROOT: u64 = 4;
/// A second range shows its values as text.
const SHOWN_AS_TEXT: u64 = 8;
const FLAG_BITS: u32 = 4;

#[inline]
pub(crate) fn push(site: &Handles, hit: &Hit) -> Option<u64> {
    match batch::clock_for(site).and_then(|clock| batch::add(site, hit, Role::Range, clock)) {
        Some(lane) => Some((lane as u64) << FLAG_BITS | BATCHED),
        None if hit.is_bare() && !site.is_special => live::push(site.domain, &site.bare),
        None => push_live(site, hit),
    }
}

#[inline]
pub(crate) fn pop(site: &Handles, note: u64, returned: Option<&Value>) {
    if note & BATCHED != 0 {
        batch::end((note >> FLAG_BITS) as usize);
    } else if note == 0 && returned.is_none() && !batch::is_open() {
        live::pop(site.domain);
    } else {
        pop_live(site, note, returned);
    }
}

#[inline(never)]
fn push_live(site: &Handles, hit: &Hit) -> Option<u64> {
    let note = match site.site.has(Flag::Returns).then(|| c_call::push(site, hit)).flatten() {
        Some(call) => call << FLAG_BITS | C_CALL,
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
    if note & C_CALL != 0 && c_call::pop(site, note >> FLAG_BITS, returned).is_some() {
        return;
    }
    if note & SHOWN_AS_TEXT != 0 {
        as_text::pop(site);
    }
    if returned.is_some() {
        c_call::with_result(site, [], returned, |values| {
            as_text::mark(site, &Hit::new(site.site, values))
        });
    }
    live::pop(site.domain);
}
