//! `GPU_RANGE_FILTER`.

use crate::{
    gate,
    sys::{Once, env, terminal::notice},
    text::{split_once, trim},
};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Whether two characters are the same letter.
pub(crate) type SameLetter = fn(char, char) -> bool;

/// Which sites are recorded. It is read from its text each time, which is once for most sites.
#[derive(Default)]
pub struct Filter {
    text: &'static str,
    is_off: bool,
    /// Which of the first 64 entries have matched a site.
    matched: AtomicU64,
}

static FILTER: Once<Filter> = Once::new();

#[derive(Clone, Copy)]
struct Entry {
    text: &'static str,
    /// In `Filter::matched`.
    bit: u64,
    is_excluding: bool,
    /// For the domain and the label, or else what is wrong with it.
    globs: Result<(&'static str, &'static str), &'static str>,
}

/// The text that is left, and the bit of the next entry.
struct Entries(&'static str, u64);

impl Iterator for Entries {
    type Item = Entry;

    #[inline(never)]
    fn next(&mut self) -> Option<Entry> {
        let mut text = "";
        while text.is_empty() {
            let rest = Some(self.0).filter(|rest| !rest.is_empty())?;
            (text, self.0) = split_once(rest, b',').unwrap_or((rest, ""));
            text = trim(text);
        }
        let body = text.strip_prefix("-").unwrap_or(text);
        let (domains, labels) = split_once(body, b'@').unwrap_or(("*", body));
        let globs = if trim(body).starts_with("-") {
            Err("it has more than one `-` in front")
        } else if split_once(labels, b'@').is_some() {
            Err("it has more than one `@`; write `?` for one that is part of a name")
        } else if trim(labels).is_empty() {
            Err("it has no label; write `*` for any")
        } else {
            Ok((domains, labels))
        };
        let bit = self.1;
        self.1 <<= 1;
        Some(Entry { text, bit, is_excluding: body.len() < text.len(), globs })
    }
}

#[inline(never)]
fn glob_matches(glob: &str, text: &str, same: SameLetter) -> bool {
    let (mut glob, mut text, mut last_star) = (trim(glob).chars(), text.chars(), None);
    loop {
        let before = text.clone();
        match (glob.next(), text.next()) {
            (Some('*'), _) => (text, last_star) = (before.clone(), Some((glob.clone(), before))),
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == '?' || same(wanted, found) => {}
            _ => {
                // The last star takes one more character.
                let Some((after_star, rest)) = &mut last_star else { return false };
                if rest.next().is_none() {
                    return false;
                }
                (glob, text) = (after_star.clone(), rest.clone());
            }
        }
    }
}

impl Filter {
    /// The process's filter, which is read when something first records.
    #[inline]
    pub fn get() -> &'static Self {
        static NONE: Filter = Filter { text: "", is_off: false, matched: AtomicU64::new(0) };
        FILTER.get_or_make(Self::read).unwrap_or(&NONE)
    }

    #[cold]
    fn read() -> Self {
        let filter = Self::parse(env::text(c"GPU_RANGE_FILTER").unwrap_or(""), |entry, why| {
            notice(format_args!("GPU_RANGE_FILTER: ignoring `{entry}`: {why}"));
        });
        if filter.is_off {
            gate::silence();
        } else if !filter.text.is_empty() {
            #[cfg(any(unix, windows))]
            crate::sys::atexit(name_unmatched);
        }
        filter
    }

    fn parse(text: &'static str, mut refuse: impl FnMut(&str, &str)) -> Self {
        let mut is_off = false;
        Entries(text, 1).for_each(|entry| match entry.globs {
            Ok(_) => is_off |= env::is_word(entry.text.as_bytes(), "off"),
            Err(why) => refuse(entry.text, why),
        });
        Self { text, is_off, matched: AtomicU64::new(0) }
    }

    /// Whether it silences everything.
    pub fn is_off(&self) -> bool {
        self.is_off
    }

    /// Whether a name from run time is recorded.
    #[inline]
    pub fn admits_name(&self, domain: Option<&str>, name: &str) -> bool {
        self.text.is_empty() || self.admits(domain, name, false, crate::spec::same_letter)
    }

    pub(crate) fn admits(
        &self,
        domain: Option<&str>,
        label: &str,
        is_verbose: bool,
        same: SameLetter,
    ) -> bool {
        let (mut has_includes, mut is_included, mut is_excluded) = (false, false, false);
        Entries(self.text, 1).for_each(|entry| {
            let Ok((domains, labels)) = entry.globs else { return };
            has_includes |= !entry.is_excluding;
            if glob_matches(domains, domain.unwrap_or(""), same)
                && glob_matches(labels, label, same)
            {
                *(if entry.is_excluding { &mut is_excluded } else { &mut is_included }) = true;
                if !self.matched.load(Relaxed) & entry.bit != 0 {
                    self.matched.fetch_or(entry.bit, Relaxed);
                }
            }
        });
        !is_excluded && (is_included || !has_includes && !is_verbose)
    }
}

/// A slip in a name would otherwise show only as an empty profile.
#[cfg(any(unix, windows))]
extern "C" fn name_unmatched() {
    let Some(Filter { text, matched, .. }) = FILTER.get() else { return };
    Entries(text, 1).for_each(|entry| {
        if entry.globs.is_ok() && !matched.load(Relaxed) & entry.bit != 0 {
            notice(format_args!(
                "GPU_RANGE_FILTER: `{}` matched no annotation that ran",
                entry.text
            ));
        }
    });
}

#[cfg(test)]
mod tests {
    use super::{Filter, glob_matches};
    use crate::spec::same_letter;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn parse(text: &str) -> (Filter, Vec<String>) {
        let mut refused = Vec::new();
        (Filter::parse(text.to_owned().leak(), |entry, _| refused.push(entry.to_owned())), refused)
    }

    fn admitted(text: &str) -> String {
        let sites = [(None, "a"), (None, "ab"), (Some("d"), "a"), (Some("d"), "b"), (None, "v")];
        let admits =
            |(domain, label)| parse(text).0.admits(domain, label, label == "v", same_letter);
        sites.into_iter().map(|site| if admits(site) { '1' } else { '0' }).collect()
    }

    #[test]
    fn entries_include_and_exclude() {
        assert_eq!(admitted(""), "11110");
        assert_eq!(admitted("*"), "11111");
        assert_eq!(admitted("A"), "10100");
        assert_eq!(admitted("a*,-d@*"), "11000");
        assert_eq!(admitted("-a?"), "10110");
        assert_eq!(admitted("@a,v"), "10001");
        assert!(parse(" OFF, ").0.is_off());
    }

    #[test]
    fn a_bad_entry_is_named_and_the_rest_applies() {
        for bad in ["x@y@z", "-", "--a", "d@"] {
            let text = format!("b,{bad}");
            assert_eq!(parse(&text).1, [bad]);
            assert_eq!(admitted(&text), "00010");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn spaces_and_empty_entries_change_nothing(entries in prop::collection::vec("[-@abdv*?é]{0,4}", 0..5)) {
            let clean = entries.join(",");
            let loose = format!(" ,{},", entries.join(" ,, ").replace('@', " @ ").replace('-', "- "));
            prop_assert_eq!(admitted(&clean), admitted(&loose));
            prop_assert_eq!(parse(&clean).1.len(), parse(&loose).1.len());
        }

        #[test]
        fn globs_match_as_wildmatch_does(glob in "[aAéÉ*?]{0,6}", text in "[aAéÉb]{0,6}") {
            let expected = wildmatch::WildMatch::new_case_insensitive(&glob).matches(&text);
            prop_assert_eq!(glob_matches(&glob, &text, same_letter), expected);
        }
    }
}
