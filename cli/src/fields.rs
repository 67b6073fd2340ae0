//! An event's `args`, which are parsed only if they are asked for.

use serde::{
    Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};
use std::{borrow::Cow, fmt};

/// Their JSON.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a>(pub &'a str);

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Each<F>(F);

impl<'a, F: FnMut(Cow<'a, str>, &'a RawValue)> Visitor<'a> for Each<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut members: M) -> Result<(), M::Error> {
        while let Some((Text(name), value)) = members.next_entry()? {
            self.0(name, value);
        }
        Ok(())
    }
}

/// A string has no quotes.
fn text(value: &RawValue) -> Cow<'_, str> {
    let string = value.get().starts_with('"').then(|| serde_json::from_str(value.get()).ok());
    string.flatten().map_or(value.get().into(), |Text(text)| text)
}

impl<'a> Fields<'a> {
    fn each(self, mut visit: impl FnMut(Cow<'a, str>, &'a RawValue)) {
        let own = |name: Cow<'a, str>, value| {
            if name != "still open" {
                visit(name, value);
            }
        };
        if !self.0.is_empty() {
            _ = serde_json::Deserializer::from_str(self.0).deserialize_map(Each(own));
        }
    }

    /// The one with this name, in any letter case.
    pub fn get(self, wanted: &str) -> Option<Cow<'a, str>> {
        let mut found = None;
        self.each(|name, value| {
            if name == wanted || found.is_none() && name.eq_ignore_ascii_case(wanted) {
                found = Some(value);
            }
        });
        found.map(text)
    }

    pub fn correlation(self) -> Option<u64> {
        self.get("correlation")?.parse().ok()
    }

    /// As `a=1 b=text`.
    pub fn shown(self, is_wanted: impl Fn(&str) -> bool) -> String {
        let mut pairs = Vec::new();
        self.each(|name, value| {
            pairs.extend(is_wanted(&name).then(|| format!("{name}={}", text(value))))
        });
        pairs.join(" ")
    }

    pub fn to_json(self) -> Value {
        let mut object = serde_json::Map::new();
        self.each(|name, value| {
            _ = object.insert(name.into(), serde_json::from_str(value.get()).unwrap_or_default())
        });
        object.into()
    }
}

#[cfg(test)]
mod tests {
    use super::Fields;
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(23), ..Default::default() })]

        #[test]
        fn any_name_and_text_come_back(name in "[a-z\"\\\\é\n]{1,6}", text in ".{0,12}", number: i64) {
            let object = json!({ &name: text, "#": number });
            let written = object.to_string();
            prop_assert_eq!(Fields(&written).get(&name.to_ascii_uppercase()), Some(text.into()));
            prop_assert_eq!(Fields(&written).get("#"), Some(number.to_string().into()));
            prop_assert_eq!(Fields(&written).to_json(), object);
        }
    }
}
