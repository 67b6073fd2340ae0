//! The language of `GPU_RANGE_FILTER`, and the filter that is in force.

use crate::{
    gate,
    hash::stable_hash,
    sys::{
        Once, env,
        terminal::{Printable, notice},
    },
    table::Table,
};
use std::{
    fmt,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

/// Whether two characters are the same letter.
pub(crate) type SameLetter = fn(char, char) -> bool;

/// Which sites are recorded.
#[derive(Debug)]
pub struct Filter {
    entries: Vec<Entry>,
}

/// A filter has a malformed entry.
///
/// ```
/// let error = gpu_range::set_filter("step,engine@").unwrap_err();
/// assert_eq!(error.to_string(), "`engine@` is no filter: it has no label; write `*` for any");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseFilterError {
    entry: String,
    why: &'static str,
}

impl fmt::Display for ParseFilterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` is no filter: {}", Printable(&self.entry), self.why)
    }
}

impl std::error::Error for ParseFilterError {}

static FILTER: Once<Filter> = Once::new();

#[derive(Debug)]
struct Entry {
    text: String,
    is_excluding: bool,
    domains: String,
    labels: String,
    has_matched: AtomicBool,
}

impl Entry {
    /// The error is what is wrong with it.
    fn parse(text: &str) -> Result<Self, &'static str> {
        let body = text.strip_prefix('-').unwrap_or(text).trim_ascii();
        let (domains, labels) = body.split_once('@').unwrap_or(("*", body));
        if body.starts_with('-') {
            Err("it has more than one `-` in front")
        } else if labels.contains('@') {
            Err("it has more than one `@`; write `?` for one that is part of a name")
        } else if labels.is_empty() {
            Err("it has no label; write `*` for any")
        } else {
            Ok(Self {
                text: text.into(),
                is_excluding: text.starts_with('-'),
                domains: domains.trim_ascii().into(),
                labels: labels.trim_ascii().into(),
                has_matched: AtomicBool::new(false),
            })
        }
    }
}

fn glob_matches(glob: &str, text: &str, same: SameLetter) -> bool {
    let (mut glob, mut text, mut last_star) = (glob.chars(), text.chars(), None);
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
        static NONE: Filter = Filter { entries: Vec::new() };
        FILTER.get_or_make(Self::read).unwrap_or(&NONE)
    }

    #[cold]
    fn read() -> Self {
        let filter =
            Self::parse(&env::text("GPU_RANGE_FILTER").unwrap_or_default(), |entry, why| {
                notice(format_args!("GPU_RANGE_FILTER: ignoring `{entry}`: {why}"));
            });
        gate::set_silenced(filter.is_off());
        if !filter.is_off() && !filter.entries.is_empty() {
            #[cfg(any(unix, windows))]
            crate::sys::atexit(name_unmatched);
        }
        filter
    }

    /// Threads read a filter with no lock, so each different text is kept for good.
    pub fn of(text: &str) -> Result<&'static Self, ParseFilterError> {
        static KNOWN: Table<(String, Filter)> = Table::new();
        let mut error = None;
        let filter = Self::parse(text, |entry, why| {
            error.get_or_insert_with(|| ParseFilterError { entry: entry.into(), why });
        });
        error.map_or(Ok(()), Err)?;
        // Only the variable's entries are named at exit.
        filter.entries.iter().for_each(|entry| entry.has_matched.store(true, Relaxed));
        let is_same = |(known, _): &(String, _)| known == text;
        Ok(&KNOWN.find_or_add(stable_hash(text), is_same, || (text.into(), filter)).1)
    }

    pub(crate) fn put_in_force(&'static self) {
        // The variable's must not come after this one.
        Self::get();
        FILTER.set_static(self);
        gate::set_silenced(self.is_off());
    }

    fn parse(text: &str, mut refuse: impl FnMut(&str, &'static str)) -> Self {
        let mut entries = Vec::new();
        for text in text.split(',').map(str::trim_ascii).filter(|text| !text.is_empty()) {
            match Entry::parse(text) {
                Ok(entry) => entries.push(entry),
                Err(why) => refuse(text, why),
            }
        }
        Self { entries }
    }

    /// Whether it silences everything.
    pub fn is_off(&self) -> bool {
        self.entries.iter().any(|entry| entry.text.eq_ignore_ascii_case("off"))
    }

    /// Whether a name from run time is recorded.
    #[inline]
    pub fn admits_name(&self, domain: Option<&str>, name: &str) -> bool {
        self.entries.is_empty() || self.admits(domain, name, false, crate::spec::same_letter)
    }

    pub(crate) fn admits(
        &self,
        domain: Option<&str>,
        label: &str,
        is_verbose: bool,
        same: SameLetter,
    ) -> bool {
        let (mut has_includes, mut is_included, mut is_excluded) = (false, false, false);
        for entry in &self.entries {
            has_includes |= !entry.is_excluding;
            if glob_matches(&entry.domains, domain.unwrap_or(""), same)
                && glob_matches(&entry.labels, label, same)
            {
                *(if entry.is_excluding { &mut is_excluded } else { &mut is_included }) = true;
                // A name from run time comes here at each event, so the line is seldom written to.
                if !entry.has_matched.load(Relaxed) {
                    entry.has_matched.store(true, Relaxed);
                }
            }
        }
        !is_excluded && (is_included || !has_includes && !is_verbose)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.entries.iter().map(|entry| &*entry.text).collect::<Vec<_>>().join(","))
    }
}

/// A slip in a name would otherwise show only as an empty profile.
#[cfg(any(unix, windows))]
extern "C" fn name_unmatched() {
    let entries = FILTER.get().into_iter().flat_map(|filter| &filter.entries);
    for Entry { text, .. } in entries.filter(|entry| !entry.has_matched.load(Relaxed)) {
        notice(format_args!("GPU_RANGE_FILTER: `{text}` matched no annotation that ran"));
    }
}

#[cfg(test)]
mod tests {
    use super::{Filter, glob_matches};
    use crate::spec::same_letter;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn parse(text: &str) -> (Filter, Vec<String>) {
        let mut refused = Vec::new();
        (Filter::parse(text, |entry, _| refused.push(entry.to_owned())), refused)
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
