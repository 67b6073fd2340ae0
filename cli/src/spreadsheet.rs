//! `--csv`: one of the JSON's lists, with a column for each member.

use anyhow::Result;
use serde_json::Value;
use std::collections::BTreeSet;

/// A spreadsheet would run text that starts as a formula does.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text)
            if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) =>
        {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn write(items: &[Value]) -> Result<String> {
    let names: BTreeSet<_> =
        items.iter().flat_map(Value::as_object).flat_map(|item| item.keys()).collect();
    let mut names: Vec<_> = names.into_iter().map(String::as_str).collect();
    names.sort_by_key(|name| {
        ["label", "name", "by"].iter().position(|first| first == name).unwrap_or(usize::MAX)
    });
    names.extend(names.is_empty().then_some("label"));
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(&names)?;
    for item in items {
        table.write_record(names.iter().map(|name| cell(&item[name])))?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}
