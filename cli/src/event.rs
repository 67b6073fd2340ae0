//! The members of a trace's events that the command reads.

use crate::fields::Fields;
use anyhow::{Result, ensure};
use gpu_range_trace::format::{HEADER, VERSION};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::value::RawValue;
use std::borrow::Cow;

#[derive(Deserialize)]
pub struct Event<'a> {
    pub pid: u64,
    pub ph: char,
    #[serde(default)]
    pub tid: u64,
    #[serde(default)]
    pub ts: Time,
    #[serde(default)]
    pub dur: Time,
    #[serde(default)]
    pub nested: Time,
    #[serde(default)]
    pub recursive: Time,
    #[serde(default)]
    pub waited: Time,
    #[serde(default)]
    pub unseen: Time,
    /// Of a begin event: how much of the range `own` and `nested` account for.
    pub known: Option<Time>,
    #[serde(default, rename = "self")]
    pub own: Time,
    #[serde(default, rename = "open")]
    pub is_open: bool,
    /// Of a wait for the recorder: the node of the innermost range.
    pub wait_in: Option<usize>,
    pub node: Option<usize>,
    /// The node of the range round it on its thread, where that is not its parent.
    #[serde(rename = "in")]
    pub host: Option<usize>,
    pub row: Option<usize>,
    /// Of a kernel, a copy or a set: its node, how many ranges it is the first of, its GPU and window.
    pub work: Option<(usize, usize, usize, u64)>,
    /// The number of its full name, if `name` is a short form.
    pub kernel: Option<usize>,
    #[serde(default, borrow)]
    pub name: Cow<'a, str>,
    #[serde(default, borrow)]
    pub cat: Cow<'a, str>,
    #[serde(borrow)]
    pub id2: Option<&'a RawValue>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

/// Nanoseconds, which a trace gives as microseconds.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "f64")]
pub struct Time(pub u64);

impl From<f64> for Time {
    fn from(microseconds: f64) -> Self {
        Self((microseconds * 1000.0 + 0.5) as u64)
    }
}

/// What a process says of itself, from version 2 on.
#[derive(Deserialize)]
pub struct Header {
    pub version: u32,
    /// Its wall clock at zero.
    #[serde(deserialize_with = "number_in_text")]
    pub origin_ns: u64,
    pub host: String,
    pub run: Option<String>,
    pub launcher: Option<String>,
    pub rank: Option<u64>,
}

fn number_in_text<'de, D: Deserializer<'de>>(text: D) -> Result<u64, D::Error> {
    String::deserialize(text)?.parse().map_err(D::Error::custom)
}

/// The arguments of `process_name` and `thread_name`.
#[derive(Deserialize)]
pub struct Name {
    pub name: String,
}

impl<'a> Event<'a> {
    pub fn args<T: Deserialize<'a>>(&self) -> Result<T> {
        Ok(serde_json::from_str(self.args.map_or("{}", RawValue::get))?)
    }

    /// Fails on a version that is yet to come.
    pub fn header(&self) -> Result<Option<Header>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        if self.ph != 'M' || self.name != HEADER {
            return Ok(None);
        }
        let Versioned { version } = self.args()?;
        ensure!(version <= VERSION, "the trace has version {version}: it needs a newer gpu-range");
        self.args().map(Some)
    }

    /// What a copy or a set moved.
    pub fn bytes(&self) -> Option<u64> {
        #[derive(Deserialize)]
        struct Moved {
            bytes: u64,
        }
        (self.cat == "memory").then(|| self.args().ok())?.map(|Moved { bytes }| bytes)
    }

    pub fn fields(&self) -> Fields<'a> {
        Fields(self.args.map_or("", RawValue::get))
    }
}
