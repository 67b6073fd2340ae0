//! `GPU_RANGE_FILTER`.

use wildmatch::WildMatch;

#[derive(Default)]
pub(crate) struct Filter {
    includes: Vec<Entry>,
    excludes: Vec<Entry>,
    is_off: bool,
}

struct Entry {
    domain: Option<WildMatch>,
    label: WildMatch,
}

impl Entry {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let glob = |text: &str| WildMatch::new_case_insensitive(text.trim());
        let (domain, label) = text.split_once('@').map_or((None, text), |(d, l)| (Some(d), l));
        if text.trim_start().starts_with('-') {
            Err("it has more than one `-` in front")
        } else if label.contains('@') {
            Err("it has more than one `@`; write `?` for one that is part of a name")
        } else if label.trim().is_empty() {
            Err("it has no label; write `*` for any")
        } else {
            Ok(Self { domain: domain.map(glob), label: glob(label) })
        }
    }

    fn matches(&self, domain: &str, label: &str) -> bool {
        self.domain.as_ref().is_none_or(|glob| glob.matches(domain)) && self.label.matches(label)
    }
}

impl Filter {
    /// The filter that the good entries make, and a message for each bad one.
    pub(crate) fn parse(text: &str) -> (Self, Vec<String>) {
        let (mut filter, mut problems) = (Self::default(), Vec::new());
        for entry in text.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            let (list, body) = match entry.strip_prefix('-') {
                Some(body) => (&mut filter.excludes, body),
                None => (&mut filter.includes, entry),
            };
            match Entry::parse(body) {
                Ok(_) if entry.eq_ignore_ascii_case("off") => filter.is_off = true,
                Ok(parsed) => list.push(parsed),
                Err(why) => problems.push(format!("ignoring `{entry}`: {why}")),
            }
        }
        (filter, problems)
    }

    pub(crate) fn is_off(&self) -> bool {
        self.is_off
    }

    pub(crate) fn admits(&self, domain: Option<&str>, label: &str, is_verbose: bool) -> bool {
        let any =
            |entries: &[Entry]| entries.iter().any(|e| e.matches(domain.unwrap_or(""), label));
        (self.includes.is_empty() && !is_verbose || any(&self.includes)) && !any(&self.excludes)
    }
}

#[cfg(test)]
mod tests {
    use super::Filter;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn admitted(text: &str) -> String {
        let sites = [(None, "a"), (None, "ab"), (Some("d"), "a"), (Some("d"), "b"), (None, "v")];
        let (filter, _) = Filter::parse(text);
        let bit =
            |(domain, label)| if filter.admits(domain, label, label == "v") { '1' } else { '0' };
        sites.into_iter().map(bit).collect()
    }

    #[test]
    fn entries_include_and_exclude() {
        assert_eq!(admitted(""), "11110");
        assert_eq!(admitted("*"), "11111");
        assert_eq!(admitted("A"), "10100");
        assert_eq!(admitted("a*,-d@*"), "11000");
        assert_eq!(admitted("-a?"), "10110");
        assert_eq!(admitted("@a,v"), "10001");
        assert!(Filter::parse(" OFF, ").0.is_off());
    }

    #[test]
    fn a_bad_entry_is_named_and_the_rest_applies() {
        for bad in ["x@y@z", "-", "--a", "d@"] {
            let text = format!("b,{bad}");
            let (_, problems) = Filter::parse(&text);
            assert!(matches!(&problems[..], [only] if only.contains(&format!("`{bad}`"))));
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
            prop_assert_eq!(Filter::parse(&clean).1.len(), Filter::parse(&loose).1.len());
        }
    }
}
