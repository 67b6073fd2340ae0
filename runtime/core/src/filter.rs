//! `GPU_RANGE_FILTER`.

use crate::{
    gate,
    sys::{Once, env, terminal::notice},
    text::split_once,
};

/// Whether two characters are the same letter.
pub(crate) type SameLetter = fn(char, char) -> bool;

/// Which sites are recorded.
#[derive(Default)]
pub struct Filter {
    entries: Vec<Entry>,
    is_off: bool,
}

struct Entry {
    /// As it was written, less the `-`.
    text: String,
    is_excluding: bool,
}

impl Entry {
    fn problem(text: &str) -> Option<&'static str> {
        let label = split_once(text, b'@').map_or(text, |(_, label)| label);
        if text.trim_ascii().starts_with('-') {
            Some("it has more than one `-` in front")
        } else if split_once(label, b'@').is_some() {
            Some("it has more than one `@`; write `?` for one that is part of a name")
        } else {
            label.trim_ascii().is_empty().then_some("it has no label; write `*` for any")
        }
    }

    fn matches(&self, domain: &str, label: &str, same: SameLetter) -> bool {
        let (domains, labels) = split_once(&self.text, b'@').unwrap_or(("*", &self.text));
        glob_matches(domains, domain, same) && glob_matches(labels, label, same)
    }
}

fn glob_matches(glob: &str, text: &str, same: SameLetter) -> bool {
    let (mut glob, mut text, mut last_star) = (glob.trim_ascii().chars(), text.chars(), None);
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
        static FILTER: Once<Filter> = Once::new();
        FILTER.get().unwrap_or_else(|| Self::read(&FILTER))
    }

    #[cold]
    fn read(place: &Once<Self>) -> &'static Self {
        let text = env::text(c"GPU_RANGE_FILTER").unwrap_or_default();
        let filter = Self::parse(&text, &mut |_, _| ());
        if filter.is_off {
            gate::silence();
        }
        let (filter, refused) = place.try_set(Box::new(filter));
        if refused.is_none() {
            Self::parse(&text, &mut |entry, why| {
                notice(format_args!("GPU_RANGE_FILTER: ignoring `{entry}`: {why}"));
            });
        }
        filter
    }

    /// The filter that the good entries make.
    fn parse(mut text: &str, refuse: &mut dyn FnMut(&str, &str)) -> Self {
        let mut filter = Self::default();
        while !text.is_empty() {
            let entry;
            (entry, text) = split_once(text, b',').unwrap_or((text, ""));
            let entry = entry.trim_ascii();
            let body = entry.strip_prefix('-').unwrap_or(entry);
            let is_excluding = body.len() < entry.len();
            match Entry::problem(body) {
                Some(_) if entry.is_empty() => {}
                Some(why) => refuse(entry, why),
                None if env::is_word(entry.as_bytes(), "off") => filter.is_off = true,
                None => filter.entries.push(Entry { text: body.to_owned(), is_excluding }),
            }
        }
        filter
    }

    /// Whether it silences everything.
    pub fn is_off(&self) -> bool {
        self.is_off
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
        let (mut has_includes, mut is_included) = (false, false);
        for entry in &self.entries {
            let matches = entry.matches(domain.unwrap_or(""), label, same);
            if entry.is_excluding && matches {
                return false;
            }
            has_includes |= !entry.is_excluding;
            is_included |= matches;
        }
        is_included || !has_includes && !is_verbose
    }
}

#[cfg(test)]
mod tests {
    use super::{Filter, glob_matches};
    use crate::spec::same_letter;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn parse(text: &str) -> (Filter, Vec<String>) {
        let mut refused = Vec::new();
        (Filter::parse(text, &mut |entry, _| refused.push(entry.to_owned())), refused)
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
