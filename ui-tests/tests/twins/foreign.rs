#![cfg(unix)]
#![deny(warnings)]

use crate::expect;
use gpu_range::gpu_range;
use std::ffi::{c_char, c_int, c_void};

#[repr(C)]
#[derive(Debug, PartialEq)]
struct Division {
    quotient: c_int,
    remainder: c_int,
}

type Compare = extern "C" fn(*const c_void, *const c_void) -> c_int;

#[gpu_range(group = "libc", operations = pub(crate) LIBC)]
#[link(name = "m")]
unsafe extern "C" {
    /// Documented, renamed, and not in snake case.
    #[link_name = "abs"]
    safe fn absoluteValue(inputValue: c_int) -> c_int;
    #[cfg(any())]
    fn absent(argument: NoSuchType);
    safe fn div(_: c_int, r#by: c_int) -> Division;
    #[gpu_range(name = "sort")]
    fn qsort(base: *mut c_void, count: usize, size: usize, compare: Compare);
    safe fn frexp(number: f64, exponent: &mut c_int) -> f64;
    fn abort() -> !;
    #[gpu_range(skip)]
    safe fn toupper(letter: c_int) -> c_int;
    fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    static environ: *const *const c_char;
}

#[test]
fn calls_record_what_can_be_recorded() {
    expect("absoluteValue::libc [inputValue=-2 return=2]\n", || assert_eq!(absoluteValue(-2), 2));
    expect("div::libc [arg0=7 by=2]\n", || {
        assert_eq!(div(7, 2), Division { quotient: 3, remainder: 1 })
    });
    let mut exponent = 0;
    let tree = format!("frexp::libc [number=8.0 exponent={:p} return=0.5]\n", &exponent);
    expect(&tree, || frexp(8.0, &mut exponent));
    assert_eq!(exponent, 4);
}

#[test]
fn a_type_may_come_from_a_macro_and_a_lint_may_be_expected() {
    macro_rules! given {
        ($($type:tt)*) => { $($type)* };
    }
    #[gpu_range]
    unsafe extern "C" {
        fn _exit(status: c_int) -> given!(!);
        #[expect(dead_code)]
        fn isspace(letter: c_int) -> c_int;
        safe fn abs(number: c_int) -> given!(c_int);
    }
    #[gpu_range]
    #[expect(dead_code)]
    unsafe extern "C" {
        fn isupper(letter: c_int) -> c_int;
    }
    #[gpu_range]
    unsafe extern "C" {
        #![expect(dead_code)]
        fn islower(letter: c_int) -> c_int;
    }
    expect("abs [number=-1 return=1]\n", || abs(-1));
}

#[test]
fn a_callback_nests_in_its_caller() {
    #[gpu_range]
    extern "C" fn compare(_: *const c_void, _: *const c_void) -> c_int {
        0
    }
    let mut items = [0_u8; 2];
    let base = items.as_mut_ptr().cast();
    expect(&format!("sort::libc [base={base:p} count=2 size=1]\n  compare\n"), || unsafe {
        qsort(base, 2, 1, compare)
    });
}

#[test]
fn signatures_stay_and_the_rest_passes_through() {
    let _: (extern "C" fn(c_int) -> c_int, unsafe extern "C" fn() -> !) = (absoluteValue, abort);
    expect("", || unsafe {
        assert_eq!((toupper(97), snprintf(std::ptr::null_mut(), 0, c"%d".as_ptr(), 123)), (65, 3));
        assert!(!environ.is_null());
    });
}

#[test]
fn the_table_is_looked_up_both_ways() {
    let rows: Vec<_> = LIBC
        .iter()
        .map(|row| format!("{} {}({})", row.id, row.name, row.arguments.join(" ")))
        .collect();
    assert_eq!(
        rows,
        [
            "0 absoluteValue(inputValue)",
            "2 div(arg0 by)",
            "3 qsort(base count size compare)",
            "4 frexp(number exponent)",
            "5 abort()"
        ]
    );
    assert_eq!((LIBC.by_id(3), LIBC.by_id(1)), (LIBC.by_name("qsort"), LIBC.by_name("snprintf")));
}

#[test]
#[allow(non_camel_case_types, non_upper_case_globals, dead_code)]
fn a_parameter_may_share_its_name_with_an_item() {
    #[repr(transparent)]
    struct letter(c_int);
    static number: u8 = 0;
    const arg0: u8 = 0;

    macro_rules! declare {
        ($never:ty, $item:item) => {
            #[gpu_range]
            unsafe extern "C" {
                safe fn tolower(letter: letter) -> c_int;
                safe fn isdigit(number: c_int) -> c_int;
                fn exit(_: c_int) -> $never;
                $item
            }
        };
    }
    declare!(!, fn isalpha(arg0: c_int) -> c_int;);
    expect("tolower [return=97]\nisdigit [number=0 return=0]\nisalpha [arg0=0 return=0]\n", || {
        (tolower(letter(65)), isdigit(0), unsafe { isalpha(0) })
    });
}
