//! What unitrace needs that other collectors do not.

use gpu_range_core::{
    sys::{Once, env, library::Library},
    text::{Text, json_escape},
    tool::Phase,
};
use std::{
    ffi::{CStr, c_char},
    fmt::Write,
};

/// It cuts a name at 510 bytes, even inside a character or an escape.
pub(crate) const NAME_LIMIT: usize = 500;
pub(crate) struct Unitrace {
    pub(crate) starts_paused: bool,
}

/// Set if it is the collector.
pub(crate) static UNITRACE: Once<Unitrace> = Once::new();

impl Unitrace {
    pub(crate) fn recognize(path: &str, library: &Library) {
        // SAFETY: the function, which only unitrace has, is never called.
        let own_call = unsafe { library.function::<fn()>(c"__itt_task_end_internal_ex_info") };
        if own_call.is_some() || path.contains("libunitrace") {
            let starts_paused = env::is("UNITRACE_StartPaused", "1")
                || env::is("UNITRACE_ConditionalCollection", "1");
            UNITRACE.try_set(Box::new(Self { starts_paused }));
        }
    }

    /// Whether it would take the begin or the end of a task now.
    pub(crate) fn hears(&self, phase: Phase) -> bool {
        match (self.starts_paused, collection()) {
            // In such a run a pause does nothing but set the variable.
            (false, set) => phase != Phase::Paused || set.is_some(),
            (true, None) => phase == Phase::Collecting,
            (true, Some(is_on)) => is_on && phase != Phase::Closing,
        }
    }
}

/// False for any other collector, which cannot be asked.
pub(crate) fn is_resumed() -> bool {
    UNITRACE.get().is_some() && collection() == Some(true)
}

/// What the variable says that its pause and resume set, and programs may too.
fn collection() -> Option<bool> {
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: `getenv` gives null or a C string. unitrace makes the same call for each event, past
    // std's lock, so a program that runs under it cannot set variables meanwhile.
    let value = unsafe {
        getenv(c"PTI_ENABLE_COLLECTION".as_ptr()).as_ref().map(|value| CStr::from_ptr(value))
    };
    value?.to_bytes().first().map(|first| *first != b'0')
}

/// The text as the collector must get it. unitrace copies it into JSON as it is.
pub(crate) fn prepare(text: &str, limit: usize) -> Text {
    if UNITRACE.get().is_some() { escape(text, limit) } else { Text::new(text) }
}

/// The inside of a JSON string, cut visibly once it passes `limit` bytes.
fn escape(text: &str, limit: usize) -> Text {
    Text::build(|escaped| {
        for character in text.chars() {
            let mut buffer = [0; 4];
            let piece = u8::try_from(character)
                .ok()
                .and_then(json_escape)
                .unwrap_or(character.encode_utf8(&mut buffer));
            if escaped.as_str().len() + piece.len() > limit {
                return escaped.write_str("…");
            }
            escaped.write_str(piece)?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn json_gives_the_text_back(text in "[a\"\\\\\\x00\\n\\x1fé😀]{0,30}", limit in 0..80usize) {
            let escaped = super::escape(&text, limit).as_str().to_owned();
            let read: String = serde_json::from_str(&format!("\"{escaped}\""))?;
            prop_assert!(escaped.len() <= limit + '…'.len_utf8());
            prop_assert!(read.strip_suffix('…').map_or(read == text, |kept| text.starts_with(kept)));
        }
    }
}
