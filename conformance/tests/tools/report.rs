//! What Nsight Systems saw, from its SQLite export.

use gpu_range_conformance::{Ran, Scenario, nsys, nsys_profile, run};
use rusqlite::{Connection, types::ValueRef};
use serde_json::{Map, Value};
use std::{collections::BTreeMap, ffi::OsStr, process::Command, sync::RwLock};

pub const MARK: i64 = 34;
pub const PUSH_POP: i64 = 59;
pub const START_END: i64 = 60;

/// Two releases of nsys that run at once lose each other's events.
static RELEASE_IN_USE: RwLock<()> = RwLock::new(());

pub struct Report {
    database: Connection,
    pub ran: Ran,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub kind: i64,
    pub label: String,
    pub is_registered: bool,
    pub start: i64,
    pub end: Option<i64>,
    pub thread: i64,
    pub end_thread: Option<i64>,
    pub color: Option<u32>,
    pub domain: Option<String>,
    pub category: Option<String>,
    /// The payload's column and value, as `uint32Value=7`.
    pub payload: Option<String>,
    /// Typed fields, less the entries that every batched range has.
    pub fields: Map<String, Value>,
    pub is_batched: bool,
}

const PAYLOAD_COLUMNS: [&str; 6] =
    ["int32Value", "uint32Value", "int64Value", "uint64Value", "floatValue", "doubleValue"];

fn cell(value: ValueRef) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format!("{number:?}"),
        ValueRef::Text(text) | ValueRef::Blob(text) => {
            String::from_utf8_lossy(text).trim().to_owned()
        }
    }
}

impl Report {
    pub fn of(scenario: &Scenario, options: &[&str]) -> Self {
        let _shared = RELEASE_IN_USE.read();
        Self::export(&nsys(), scenario, options, "true")
    }

    /// Writing typed fields out takes nsys a minute for each million events.
    pub fn without_fields(scenario: &Scenario) -> Self {
        let _shared = RELEASE_IN_USE.read();
        Self::export(&nsys(), scenario, &[], "false")
    }

    pub fn by(nsys: &OsStr, scenario: &Scenario) -> Self {
        let _alone = RELEASE_IN_USE.write();
        Self::export(nsys, scenario, &[], "true")
    }

    fn export(nsys: &OsStr, scenario: &Scenario, options: &[&str], with_fields: &str) -> Self {
        let (report, export) = (scenario.path("report.nsys-rep"), scenario.path("report.sqlite"));
        _ = std::fs::remove_file(&report);
        let mut profile = nsys_profile(nsys, &report);
        profile.args(options);
        let ran = scenario.run_under(profile);
        run(Command::new(nsys)
            .args(["export", "-t", "sqlite", "--include-json", with_fields, "-f", "true", "-o"])
            .args([&export, &report]));
        let report = Self { database: Connection::open(export).unwrap(), ran };
        // With a window, nsys always warns that events outside it were not collected.
        let stops_early =
            options.iter().any(|option| *option == "-c" || option.starts_with("--duration"));
        let mut warnings = report
            .rows("select text from DIAGNOSTIC_EVENT where severity > 1 and text like '%NVTX%'");
        warnings.retain(|warning| !(stops_early && warning.starts_with("Not all")));
        assert_eq!(warnings, [""; 0]);
        report
    }

    /// Each row's cells, with `|` between them.
    pub fn rows(&self, query: &str) -> Vec<String> {
        let mut statement = self.database.prepare(query).unwrap();
        let columns = statement.column_count();
        let line = |row: &rusqlite::Row| {
            Ok((0..columns)
                .map(|index| cell(row.get_ref_unwrap(index)))
                .collect::<Vec<_>>()
                .join("|"))
        };
        statement.query_map([], line).unwrap().map(Result::unwrap).collect()
    }

    /// Marks and ranges, in the order they began.
    pub fn events(&self) -> Vec<Event> {
        let query = "
            with names as materialized (select * from NVTX_EVENTS where eventType in (33, 75))
            select e.*, s.value as registered,
                (select text from names where eventType = 75 and domainId = e.domainId) as domainName,
                (select text from names where eventType = 33 and domainId = e.domainId and category = e.category) as categoryName
            from NVTX_EVENTS e left join StringIds s on s.id = e.textId
            where eventType in (34, 59, 60) order by start, end desc";
        let event = |row: &rusqlite::Row| {
            let registered: Option<String> = row.get("registered")?;
            let mut fields = match row
                .get::<_, Option<String>>("jsonText")?
                .map(|json| serde_json::from_str(&json).unwrap())
            {
                Some(Value::Object(fields)) => fields,
                Some(Value::Array(parts)) => {
                    parts.iter().flat_map(|part| part.as_object().unwrap().clone()).collect()
                }
                _ => Map::new(),
            };
            let is_batched = fields.contains_key("_begin");
            fields.retain(|name, _| !name.starts_with('_'));
            let payloads = PAYLOAD_COLUMNS
                .map(|column| format!("{column}={}", cell(row.get_ref_unwrap(column))));
            Ok(Event {
                kind: row.get("eventType")?,
                is_registered: registered.is_some(),
                label: registered.or(row.get("text")?).unwrap_or_default(),
                start: row.get("start")?,
                end: row.get("end")?,
                thread: row.get("globalTid")?,
                end_thread: row.get("endGlobalTid")?,
                color: row.get("color")?,
                domain: row.get("domainName")?,
                category: row.get("categoryName")?,
                payload: payloads.into_iter().find(|payload| !payload.ends_with('=')),
                fields,
                is_batched,
            })
        };
        self.database
            .prepare(query)
            .unwrap()
            .query_map([], event)
            .unwrap()
            .map(Result::unwrap)
            .collect()
    }

    pub fn labels(&self) -> Vec<String> {
        self.events().into_iter().map(|event| event.label).collect()
    }

    /// One indented tree for each thread, sorted. Push/pop ranges must be closed, and must nest.
    pub fn trees(&self, line: impl Fn(&Event) -> String) -> Vec<String> {
        let mut threads = BTreeMap::<i64, (String, Vec<i64>)>::new();
        for event in self.events() {
            let (tree, ends) = threads.entry(event.thread).or_default();
            ends.retain(|end| *end > event.start);
            *tree += &format!("{}{}\n", "  ".repeat(ends.len()), line(&event));
            if event.kind == PUSH_POP {
                let end = event.end.unwrap_or_else(|| panic!("left open: {event:?}"));
                assert!(ends.last().is_none_or(|outer| end <= *outer), "not nested: {event:?}");
                ends.push(end);
            }
        }
        let mut trees: Vec<_> = threads.into_values().map(|(tree, _)| tree).collect();
        trees.sort();
        trees
    }

    pub fn label_trees(&self) -> Vec<String> {
        self.trees(|event| event.label.clone())
    }
}
