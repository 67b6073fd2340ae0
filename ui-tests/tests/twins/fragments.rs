//! `macro_rules!` fragments keep their meaning in every form. `fragment_cases.rs` generates the
//! cases; set `FRAGMENT_SEED` for others.
#![allow(clippy::all, double_negations, unused_mut, unused_assignments, unreachable_patterns)]

use crate::{IS_OFF, Noisy, Yield, agree, expect, finish, take_drops};
use gpu_range::{counter, future_range, gpu_range, mark, push_range, scoped_range, start_range};
use std::{
    any::{type_name, type_name_of_val},
    future::{Future, ready},
    marker::PhantomData,
    pin::Pin,
};

const PAIR: (i32, i32) = (5, 1);

#[derive(Debug, PartialEq)]
pub struct Wrap<T>(T);
pub struct Number<const N: i32>;
pub struct Numbers<const A: i32, const B: i32, const C: i32>;

pub trait Same {
    type It;
}

impl<T> Same for T {
    type It = T;
}

macro_rules! same {
    ($value:expr) => {
        $value
    };
}

/// Declares the items in `plain` and in the annotated `noted`. They arrive with their fragments.
macro_rules! both {
    ($($items:tt)*) => {
        mod plain { use super::*; $($items)* }
        #[gpu_range]
        mod noted { use super::*; $($items)* }
    };
}

macro_rules! case {
    ($case:ident, $e:expr, $l:literal, $t:ty, $p:pat, $pair:pat, $total:ident, [$($s:stmt);*], $path:path, $b:block) => {
        mod $case {
            use super::*;

            both! {
                pub const CONSTANT: i32 = $e * 10;
                pub static STATIC: i32 = 100 - $e;
                pub type Alias = &'static $t;
                pub struct Owner;

                impl Owner {
                    pub const CONSTANT: i32 = -$e;
                    pub fn method() -> i32 $b
                }

                pub trait Named {
                    const CONSTANT: i32 = !$e * $b;
                    fn name() -> &'static str { type_name::<Self>() }
                }

                impl Named for &$t {}

                pub fn tail() -> i32 { $e * 10 }
                pub fn after_item() -> i32 { struct _Item; 100 - $e.pow(2) }
                pub fn after_attribute() -> i64 { #![allow(unused)] $e as i64 * 3 }
                pub fn statements() -> i32 { $($s)* $total }
                pub fn statements_after_item() -> i32 { struct _Item; $($s)* *&mut $total += $e; $total }
                pub fn statements_after_attribute() -> i32 { #![allow(unused)] $($s)* *&mut $total *= $e; $total }
                pub fn path() -> i32 { struct _Item; let $path(inner) = $path($e); inner }
                pub fn in_header(_: Option<Number<$l>>) -> Numbers<{ $e * 2 }, $l, $b> { Numbers }
                pub fn types(_: Option<&$t>) -> (PhantomData<$t>, Option<*const $t>) where for<'a> &'a $t: Copy {
                    (PhantomData, None)
                }

                pub fn patterns(value: i32) -> i32 {
                    struct _Item;
                    let found @ &$p = &value else { return 0 };
                    found * $e
                }

                pub async fn later($pair: (Noisy, Noisy), _: Option<&$t>) -> Number<$l> {
                    Yield::default().await;
                    Number
                }

                pub async fn later_value(value: i32) -> i32 {
                    $($s)*
                    if let &$p = &value { $total } else { 100 - $e }
                }

                pub async fn later_opaque($pair: (Noisy, Noisy)) -> impl PartialEq<i32> + Into<i32> { $e * 10 }

                pub fn returned(value: i32) -> impl Future<Output = i32> {
                    if let &$p = &value { return ready($e * 2); }
                    $($s)*
                    ready($total * $e)
                }

                pub fn boxed(value: i32) -> Pin<Box<dyn Future<Output = i32>>> {
                    $($s)*
                    *&mut $total += 1;
                    let factor = $e * 3;
                    match &value {
                        &$p => Box::pin(ready($e * factor)),
                        _ => Box::pin(async move { $total - $e }),
                    }
                }
            }

            #[gpu_range]
            #[allow(improper_ctypes,  dead_code, clashing_extern_declarations)]
            unsafe extern "C" {
                fn never_called(first: &$t, second: *const Number<$l>) -> *const $t;
            }

            #[test]
            fn items_agree() {
                agree!("", |twin| (twin::CONSTANT, twin::STATIC, twin::Owner::CONSTANT));
                agree!("", |twin| (type_name::<twin::Alias>(), <&$t as twin::Named>::CONSTANT));
                agree!("Named::name\n", |twin| <&$t as twin::Named>::name());
                agree!("Owner::method\n", |twin| twin::Owner::method());
                agree!("in_header\n", |twin| type_name_of_val(&twin::in_header(None)));
                agree!("types\n", |twin| type_name_of_val(&twin::types(None)));
            }

            #[test]
            fn bodies_agree() {
                agree!("tail\nafter_item\npath\n", |twin| (twin::tail(), twin::after_item(), twin::path()));
                agree!("after_attribute\n", |twin| twin::after_attribute());
                agree!("statements\nstatements_after_item\nstatements_after_attribute\n", |twin| {
                    (twin::statements(), twin::statements_after_item(), twin::statements_after_attribute())
                });
                let pair = || (Noisy('a'), Noisy('b'));
                agree!("later\nlater\n", |twin| type_name_of_val(&finish(twin::later(pair(), None))));
                agree!("later_opaque\n", |twin| Into::<i32>::into(finish(twin::later_opaque(pair()))));
                for value in -2..4 {
                    agree!("patterns\n", |twin| twin::patterns(value));
                    agree!("later_value\n", |twin| finish(twin::later_value(value)));
                    assert_eq!(finish(noted::returned(value)), finish(plain::returned(value)));
                    agree!("boxed\n", |twin| finish(twin::boxed(value)));
                }
                assert_eq!(take_drops(), "");
            }

            #[test]
            fn macros_and_options_agree() {
                #[gpu_range("{}", $e * 10, fields(v = same!($e * 10)))]
                fn options() {}

                assert_eq!(scoped_range!("block", { $e * 10 }), $e * 10);
                assert_eq!(scoped_range!("block", $b) * 10, $b * 10);
                assert_eq!(scoped_range!("block", { $($s)* $total }), { $($s)* $total });
                assert_eq!(finish(future_range!("future", ready($e * 10))), $e * 10);
                assert_eq!(finish(future_range!("future", async { $e * 10 })), $e * 10);

                let (v, name) = ($e * 10, type_name::<&$t>());
                let tree = format!(
                    "{v} [v={v}]\nstart {v}\ncounter c [value={v}]\nmark m [t={name} p={:?} m={}]\n\
                     pushed [payload={v}]\n",
                    $path($e),
                    matches!(&0, &$p),
                );
                let events = expect(&tree, || {
                    options();
                    start_range!("{named}", named = $e * 10).end();
                    counter!("c", $e * 10);
                    mark!("m", fields(t = type_name::<&$t>(), p = ?$path($e), m = matches!(&0, &$p)));
                    push_range!("pushed", payload = $e * 10, color = gpu_range::Color::hex($e as u32 & 0xff));
                    gpu_range::pop_range()
                });
                assert!(IS_OFF || events[4].color == gpu_range::Color::hex($e as u32 & 0xff));
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/fragment_cases.rs"));

#[test]
fn rarer_fragments_agree() {
    #[derive(PartialEq)]
    pub struct Point {
        x: i32,
    }

    macro_rules! rare {
        ($f:expr, $field:expr, $point:expr, $t:ty, $l:literal, $life:lifetime, $either:pat, $x:ident, $never:ty) => {
            #[gpu_range]
            fn sync<$life>(_: &$life u8, $either: Result<u8, u8>) -> [i32; 4] {
                struct _Item;
                let a = $f(2) + $field(1);
                let b = if (Point { x: 1 }) == $point { $l.pow(2) } else { 0 };
                let c = a as $t < 3;
                let $l..=5 = a else { return [0; 4] };
                [a, b, c.into(), $x.into()]
            }

            #[gpu_range(fields($x))]
            async fn later($either: Result<u8, u8>) -> $never {
                loop {
                    Yield::default().await;
                }
            }
        };
    }
    const CALLS: (fn(i32) -> i32,) = (|x| -x,);
    rare!(|x| x + 1, CALLS.0, Point { x: 1 }, usize, -3_i32, 'a, (Ok(x) | Err(x)), x, !);
    expect("sync\n", || assert_eq!(sync(&0, Err(7)), [2, 9, 1, 7]));
    expect(&"later [x=1]\n".repeat(2), || crate::poll(1, later(Ok(1))).is_none());
}
