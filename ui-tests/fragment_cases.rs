//! Writes the seeded cases of `tests/twins/fragments.rs`. Only the compiler can judge them.

use fastrand::Rng;
use std::{env, fs, path::Path};

pub fn write() {
    println!("cargo::rerun-if-env-changed=FRAGMENT_SEED");
    let seed = env::var("FRAGMENT_SEED").map_or(1, |seed| seed.parse().expect("a number"));
    let rng = &mut Rng::with_seed(seed);
    let cases: String = (0..16).map(|index| case(index, rng)).collect();
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("fragment_cases.rs"), cases).unwrap();
}

fn case(index: usize, rng: &mut Rng) -> String {
    let statements: Vec<_> = (0..rng.usize(1..4)).map(|_| statement(rng)).collect();
    format!(
        "case!(case_{index}, {}, {}, {}, {}, {}, total, [let mut total = 1; {}], {}, {{ 1 * {} }});\n",
        operand(rng),
        rng.i8(..),
        any_type(rng, 2),
        pattern(rng, 2),
        pick(rng, &["_", "_all", "mut _all", "(_a, _)", "(ref _a, _b)", "(.., _b)", "_all @ (..)"]),
        statements.join("; "),
        pick(rng, &["Wrap<i32>", "Wrap", "super::Wrap::<i32>", "super::Wrap<<i32 as Same>::It>"]),
        expression(rng, 2),
    )
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

/// An expression that the compiler does not take for a whole statement, as it would an `if`.
fn operand(rng: &mut Rng) -> String {
    let left = expression(rng, 2);
    match left.ends_with('}') || rng.u8(..4) > 0 {
        true => format!("{left} {} {}", pick(rng, &["+", "-", "|", "^"]), rng.u8(1..9)),
        false => left,
    }
}

/// A constant `i32`, with no parentheses.
fn expression(rng: &mut Rng, depth: u8) -> String {
    let Some(depth) = depth.checked_sub(1) else {
        return pick(rng, &["2_i32", "7_i32", "-3_i32", "PAIR.0", "i32::pow(2, 2)"]).to_owned();
    };
    let (a, b) = (expression(rng, depth), expression(rng, depth));
    match rng.u8(..9) {
        0 => format!("{}{a}", pick(rng, &["-", "!"])),
        1 => format!("{a} as i32"),
        2 => format!("if PAIR.1 > 0 {{ 1 * {a} }} else {{ 1 * {b} }}"),
        3 => format!("match PAIR.1 {{ 0 => 1 * {a}, _ => 1 * {b} }}"),
        4 => format!("same!({a})"),
        _ => format!("{a} {} {b}", pick(rng, &["+", "-", "*", "&", "|", "^"])),
    }
}

/// A type that may be unsized.
fn any_type(rng: &mut Rng, depth: u8) -> String {
    match rng.u8(..3) {
        0 => format!("dyn AsRef<{}> + Send", sized_type(rng, depth)),
        _ => sized_type(rng, depth),
    }
}

fn sized_type(rng: &mut Rng, depth: u8) -> String {
    let Some(depth) = depth.checked_sub(1) else {
        return pick(rng, &["u8", "String", "()"]).to_owned();
    };
    let inner = sized_type(rng, depth);
    match rng.u8(..6) {
        0 => format!("fn(u8) -> {inner}"),
        1 => format!("&'static {inner}"),
        2 => format!("*const {inner}"),
        3 => format!("[{inner}; 2]"),
        4 => format!("<{inner} as Same>::It"),
        _ => format!("Box<{}>", any_type(rng, depth)),
    }
}

/// A pattern for an `i32`.
fn pattern(rng: &mut Rng, depth: u8) -> String {
    match depth.checked_sub(1).filter(|_| rng.u8(..4) > 0) {
        Some(depth) => format!("{} | {}", pattern(rng, depth), pattern(rng, depth)),
        None => pick(rng, &["0", "-1", "1..=2", "3..", "-9..=-2", "i32::MAX"]).to_owned(),
    }
}

/// A statement that changes `total`.
fn statement(rng: &mut Rng) -> String {
    let value = expression(rng, 1);
    match rng.u8(..5) {
        0 => format!("let mut total = total + {value}"),
        1 => format!("if total > 0 {{ total += {value} }}"),
        2 => format!("*&mut total -= {value}"),
        3 => format!("(total, _) = ({value}, 0)"),
        _ => format!("total *= {value}"),
    }
}
