//! Reads `GPU_RANGE_WINDOW`.

use gpu_range_core::{
    filter::Filter,
    sys::{env, terminal::notice},
};
use gpu_range_trace::parse_time;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Window {
    Always,
    Capture,
    /// From the start of the recording.
    Span(Duration, Option<Duration>),
    Signal,
    /// It is open for one in this many of the calls that the filter admits.
    Every(u64, &'static Filter),
    /// It is always open, and the trace gets those of the calls that take longer.
    Slow(Duration, &'static Filter),
}

impl Window {
    /// A malformed one is named, and leaves everything recorded.
    pub(crate) fn from_environment() -> Self {
        let text = env::text("GPU_RANGE_WINDOW").unwrap_or_default();
        Self::parse(&text).unwrap_or_else(|why| {
            notice(format_args!("GPU_RANGE_WINDOW: ignoring `{text}`: {why}"));
            Self::Always
        })
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        const FORMS: &str =
            "write `capture`, `signal`, `5s..7s`, `slow:50ms:LABEL` or `every:100:LABEL`";
        let mut parts = text.trim_end_matches([',', ' ']).splitn(3, ':').map(str::trim);
        let [form, amount] = [(); 2].map(|()| parts.next().map(str::to_ascii_lowercase));
        let mut calls = || match parts.next().filter(|calls| !calls.is_empty()) {
            Some(calls) => Filter::of(calls).map_err(|error| error.to_string()),
            None => Err("end it with the calls' label, as in `slow:50ms:step`".into()),
        };
        Ok(match (&*form.unwrap_or_default(), amount) {
            ("slow", Some(limit)) => Self::Slow(parse_time(&limit)?.ok_or(FORMS)?, calls()?),
            ("every", Some(count)) => {
                let count = count.replace('_', "").parse().ok().filter(|count| *count != 0);
                Self::Every(count.ok_or("write a whole number above 0 after `every:`")?, calls()?)
            }
            ("capture", None) => Self::Capture,
            ("signal", None) if cfg!(unix) => Self::Signal,
            ("signal", None) => Err("this platform has no SIGUSR2")?,
            ("" | "0" | "off" | "no" | "false", None) => Self::Always,
            (span, None) => {
                let (from, until) = span.split_once("..").ok_or(FORMS)?;
                match (parse_time(from)?.unwrap_or_default(), parse_time(until)?) {
                    (from, Some(until)) if until <= from => Err("it must end after it starts")?,
                    (from, until) => Self::Span(from, until),
                }
            }
            _ => Err(FORMS)?,
        })
    }

    /// Whether it is meant to be left on, so that no thread may wait for the disk.
    pub(crate) fn picks_calls(self) -> bool {
        matches!(self, Self::Every(..) | Self::Slow(..))
    }
}

#[cfg(test)]
mod tests {
    use super::Window;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn read(text: &str) -> Result<String, String> {
        Ok(match Window::parse(text)? {
            Window::Every(count, calls) => format!("one in {count} of {calls}"),
            Window::Slow(limit, calls) => format!("{calls} over {limit:?}"),
            other => format!("{other:?}"),
        })
    }

    #[test]
    fn windows_are_read_as_people_type_them() {
        for (text, expected) in [
            (" Capture, ", "Capture"),
            ("off", "Always"),
            ("5 S .. 7.5s", "Span(5s, Some(7.5s))"),
            ("..250ms", "Span(0ns, Some(250ms))"),
            ("2m..", "Span(120s, None)"),
            ("SLOW : 50 MS : Engine::step ,", "Engine::step over 50ms"),
            ("every:1_000:a..b, engine@*", "one in 1000 of a..b,engine@*"),
        ] {
            assert_eq!(read(text).as_deref(), Ok(expected));
        }
        let spans = ["5s", "7s..5s", "..0s", "0...7", "-1s..", "5x..7x", "inf..", "1..2..3", "s.."];
        let picks = [
            "slow",
            "slow:50ms",
            "slow::step",
            "slow:step",
            "slow:1s:a@",
            "every:0:a",
            "every:1.5:a",
            "a:1:b",
        ];
        for bad in spans.into_iter().chain(picks) {
            assert!(read(bad).is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), ..Default::default() })]

        #[test]
        fn any_span_that_is_taken_runs_forwards(text in "([0-9]{1,22}|\\.|\\.\\.|ms|s|h|µ|-| ){0,7}") {
            if let Ok(Window::Span(from, Some(until))) = Window::parse(&text) {
                prop_assert!(from < until);
            }
        }

        #[test]
        fn any_label_may_follow_a_rule(count in 1_u64.., label in "[a-zA-Zé*][a-z:.é*]{0,8}") {
            prop_assert_eq!(read(&format!("every:{count}:{label}")), Ok(format!("one in {count} of {label}")));
        }
    }
}
