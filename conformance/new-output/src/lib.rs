//! An output that notes each call. It knows only `gpu-range-core`.

use gpu_range_core::{Hit, Named, Output, Plug, Site, Value, text::Text};
use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

pub static PLUG: Plug = Plug::new::<Notes>();
/// How often core has asked which stack a range is on.
pub static QUESTIONS: AtomicUsize = AtomicUsize::new(0);
pub static FORKS: AtomicUsize = AtomicUsize::new(0);
static NOTES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The calls since this was last called.
pub fn take() -> Vec<String> {
    std::mem::take(&mut NOTES.lock().unwrap())
}

/// Gives the call's number.
fn note(call: String) -> u64 {
    let mut notes = NOTES.lock().unwrap();
    notes.push(call);
    notes.len() as u64
}

struct Notes;

impl Output for Notes {
    type Site = &'static Site;
    const CHOOSES: bool = true;

    fn register(site: &'static Site) -> &'static Site {
        site
    }

    fn exclude(site: &Site) {
        note(format!("exclude {}", site.label()));
    }

    fn wants(site: &Self::Site) -> bool {
        site.label() != "unwanted"
    }

    fn push(_: &Self::Site, hit: &Hit) -> Option<u64> {
        Some(note(format!("push {}", hit.describe().as_str())))
    }

    fn pop(site: &Self::Site, push: u64, returned: Option<&Value>) {
        let returned = returned.map(|value| format!(" -> {value}")).unwrap_or_default();
        note(format!("pop {} of #{push}{returned}", site.label()));
    }

    fn stack_of(site: &Self::Site) -> usize {
        QUESTIONS.fetch_add(1, Relaxed);
        site.domain().map_or(0, str::len)
    }

    fn misnested(site: &Self::Site, still_open: &'static Site) {
        note(format!("misnested {} round {}", site.label(), still_open.label()));
    }

    fn start(_: &Self::Site, hit: &Hit) -> Option<u64> {
        Some(note(format!("start {}", hit.describe().as_str())))
    }

    fn end(_: &Self::Site, start: u64) {
        note(format!("end of #{start}"));
    }

    fn mark(_: &Self::Site, hit: &Hit) {
        note(format!("mark {}", hit.describe().as_str()));
    }

    fn counter(site: &Self::Site, _: &Hit, sample: &Value) {
        note(format!("counter {} {sample}", site.label()));
    }

    fn name(named: Named, name: &Text) {
        note(format!("name {named:?} {name:?}"));
    }

    fn window(is_open: bool) {
        note(format!("window {is_open}"));
    }

    fn flush() {
        note("flush".to_owned());
    }

    fn release_thread() {
        note("release".to_owned());
    }

    fn forked() -> bool {
        FORKS.fetch_add(1, Relaxed);
        false
    }
}
