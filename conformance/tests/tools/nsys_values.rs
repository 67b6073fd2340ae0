//! Typed fields and counters under real Nsight Systems.

use crate::report::Report;
use gpu_range::{Field, counter, gpu_range, mark, scoped_range, start_range};
use gpu_range_conformance::scenario;
use serde_json::{Value, json};

fn fields(report: &Report) -> Value {
    report.events().into_iter().map(|event| json!([event.label, event.fields])).collect()
}

#[test]
fn fields_keep_their_names_and_types() {
    let scenario = scenario(|| {
        let (small, address) = (-3_i8, 0x1234 as *const u8);
        scoped_range!(
            "numbers",
            fields(small, a = 7_u16, b = u64::MAX, c = 0.5_f32, d = -2.25, e = true, address)
        );
        mark!("texts", payload = 9, fields(a = "é\"\n", n = 1_u8, b = %std::net::Ipv4Addr::LOCALHOST, c = ?Some(2), d = 'x', e = ""));
        start_range!("one text", fields(text = String::from("a\0b"), last = 5_i32)).end();
        mark!("long", fields(text = "x".repeat(5000)));
    });
    let expected = json!([
        ["numbers", { "small": -3, "a": 7, "b": u64::MAX, "c": 0.5, "d": -2.25, "e": "true", "address": "0x1234" }],
        ["texts", { "payload": 9, "a": "é\"\n", "n": 1, "b": "127.0.0.1", "c": "Some(2)", "d": "x", "e": "" }],
        ["one text", { "text": "a\u{fffd}b", "last": 5 }],
        ["long", { "text": "x".repeat(4093) + "…" }],
    ]);
    assert_eq!(fields(&Report::of(&scenario, &[])), expected);
}

#[test]
fn a_generic_field_is_right_for_each_type() {
    #[gpu_range("generic", fields(value))]
    fn generic(value: impl Field) {}

    let each_type =
        || [generic(-1_i32), generic(0.5_f32), generic("text"), generic(2_u64), generic(-4_i32)];
    let scenario = scenario(|| _ = (each_type(), scoped_range!("batch", batch, { each_type() })));
    let values = [json!(-1), json!(0.5), json!("text"), json!(2), json!(-4)]
        .map(|value| json!(["generic", { "value": value }]));
    let report = Report::of(&scenario, &[]);
    assert_eq!(
        fields(&report),
        json!([&values[..], &[json!(["batch", {}])], &values[..]].concat())
    );
    assert_eq!(report.events().iter().filter(|event| event.is_batched).count(), 4);
}

#[test]
fn a_c_function_has_its_arguments_and_result() {
    #[gpu_range]
    unsafe extern "C" {
        safe fn labs(number: i64) -> i64;
    }
    let scenario = scenario(|| scoped_range!("batch", batch, { assert_eq!(labs(-5), 5) }));
    assert_eq!(
        fields(&Report::of(&scenario, &[])),
        json!([["batch", {}], ["labs", { "number": -5, "return": 5 }]])
    );
}

#[test]
fn counters_share_a_track_by_name() {
    let scenario = scenario(|| {
        counter!("depth", 3_usize);
        counter!("depth", -4_i8);
        counter!("loss", 0.25_f32, domain = "training");
    });
    let query =
        "select dense_rank() over (order by typeId), data from GENERIC_EVENTS order by timestamp";
    assert_eq!(
        Report::of(&scenario, &[]).rows(query),
        [r#"1|{"depth":"3"}"#, r#"1|{"depth":"-4"}"#, r#"2|{"loss":"0.250000"}"#]
    );
}

#[test]
fn an_excluded_domain_leaves_no_trace() {
    let scenario = scenario(|| {
        scoped_range!("kept", batch);
        scoped_range!("hidden", domain = "noisy", fields(text = "live"));
        scoped_range!("hidden", domain = "noisy", payload = 1);
        counter!("hidden", 1, domain = "noisy");
    });
    assert_eq!(Report::of(&scenario, &["--nvtx-domain-exclude=noisy"]).labels(), ["kept"]);
}

#[test]
fn added_fields_keep_their_types_live_and_in_a_batch() {
    let step = || {
        scoped_range!("step", payload = 1, { gpu_range::add_fields!(tokens = 17_u8, loss = 0.5) })
    };
    let scenario = scenario(|| (step(), scoped_range!("batch", batch, { step() })).0);
    let added = json!(["step", { "tokens": 17, "loss": 0.5 }]);
    let all = fields(&Report::of(&scenario, &[]));
    assert_eq!(all.as_array().unwrap().iter().filter(|event| **event == added).count(), 2, "{all}");
}
