use crate::{IS_OFF, Noisy, agree, expect, twins};
use gpu_range::{gpu_range, scoped_range};
use std::{fmt::Debug, panic};

pub struct Width<const N: usize>;

twins! {
    pub fn inner_attributes() -> u8 {
        //! Documented inside.
        #![allow(unused_variables)]
        let unused = 0;
        1
    }

    pub fn const_argument<const N: usize>(_: Width<{ N }>) -> Width<{ N }> where Width<{ N }>: Sized {
        Width
    }

    pub unsafe fn is_unsafe(pointer: *const u8) -> u8 {
        unsafe { *pointer }
    }

    pub extern "C" fn has_abi(x: i32) -> i32 { -x }

    pub fn never() -> ! {
        panic::resume_unwind(Box::new(()))
    }

    pub fn opaque(text: &str) -> Result<impl Debug, std::num::ParseIntError> {
        Ok([text.parse::<u8>()?])
    }

    pub fn boxed(is_text: bool) -> Box<dyn Debug> {
        if is_text {
            return Box::new("text");
        }
        Box::new(1)
    }

    pub fn patterns(_: Noisy, (_b, _): (Noisy, Noisy), #[cfg(any())] gone: u8, _d: Noisy, &[x, ..]: &[u8; 2]) -> u8 {
        let _local = Noisy('l');
        // When this temporary is dropped depends on the edition.
        x + Noisy('t').0 as u8
    }

    #[track_caller]
    pub fn caller() -> u32 {
        panic::Location::caller().line()
    }

    pub fn generated_names() -> u32 {
        static __GPU_RANGE_SITE: u32 = 1;
        struct __GpuRangeHere(u32);
        let __gpu_range_guard = __GpuRangeHere(2);
        __GPU_RANGE_SITE + __gpu_range_guard.0
    }

    pub const fn constant() -> u8 { 3 }
}

#[test]
fn signatures_stay() {
    agree!("inner_attributes\n", |twin| twin::inner_attributes());
    agree!("const_argument\n", |twin| size_of_val(&twin::const_argument(Width::<2>)));
    agree!("is_unsafe\n", |twin| unsafe { twin::is_unsafe(&5) });
    agree!("has_abi\n", |twin| (twin::has_abi as extern "C" fn(i32) -> i32)(2));
    agree!("never\n", |twin| panic::catch_unwind(twin::never as fn() -> !).is_err());
    agree!("opaque\nopaque\n", |twin| format!("{:?}", ["1", "x"].map(twin::opaque)));
    agree!("boxed\nboxed\n", |twin| format!("{:?}", [true, false].map(twin::boxed)));
    agree!("caller\n", |twin| twin::caller());
    agree!("generated_names\n", |twin| twin::generated_names());
    agree!("", |twin| [0; twin::constant() as usize]);
}

#[test]
fn drop_order_stays() {
    agree!("patterns\n", |twin| twin::patterns(
        Noisy('a'),
        (Noisy('b'), Noisy('c')),
        Noisy('d'),
        &[1, 2]
    ));
}

#[test]
fn options_see_the_users_names_not_generated_ones() {
    static __GPU_RANGE_SITE: u32 = 1;
    let __gpu_range_site = 2;
    expect("mark 2 [payload=1]\n", || {
        gpu_range::mark!("{__gpu_range_site}", payload = __GPU_RANGE_SITE)
    });
}

#[test]
fn macro_fragments_are_looked_through() {
    macro_rules! declare {
        ($vis:vis $name:ident, $type:ty, $body:block, $item:item, $member:item, #[$meta:meta]) => {
            #[gpu_range]
            $vis fn $name() -> $type $body

            #[gpu_range]
            $item

            struct Owner;

            #[gpu_range]
            impl Owner {
                #[inline]
                $member
                $vis fn second() -> $type $body
                #[$meta]
                fn skipped() {}
            }
        };
    }
    declare!(first, Option<u8>, { Some(1) }, fn item() {}, fn member() {}, #[gpu_range(skip)]);
    expect("first\nitem\nOwner::member\nOwner::second\n", || {
        (first(), item(), Owner::member(), Owner::second(), Owner::skipped())
    });
}

#[test]
fn a_generic_function_is_one_site_with_each_types_value() {
    struct Cell<T>(T);
    #[gpu_range]
    impl<T: gpu_range::Field> Cell<T> {
        #[gpu_range(fields(value = self.0))]
        fn get(&self) {}
    }
    let events =
        expect("Cell::get [value=1]\nCell::get [value=x]\n", || (Cell(1).get(), Cell("x").get()));
    assert!(IS_OFF || events[0].site.id() == events[1].site.id());
}

#[test]
fn the_block_form_is_a_plain_block() {
    fn search(items: &[&str]) -> Result<u8, std::num::ParseIntError> {
        for item in items {
            scoped_range!("{item}", {
                match item.parse::<u8>()? {
                    0 => continue,
                    1 => break,
                    found => return Ok(found),
                }
            });
        }
        Ok(scoped_range!("none", unsafe { *std::ptr::from_ref(&0) }))
    }
    expect("0\n1\nnone\n", || assert_eq!(search(&["0", "1", "2"]), Ok(0)));
    expect("7\n", || assert_eq!(search(&["7"]), Ok(7)));
    expect("x\n", || assert!(search(&["x"]).is_err()));
}

#[test]
fn a_site_knows_its_place_and_its_crates_domain() {
    #[gpu_range]
    fn here() {}
    let line = line!() - 1;
    let events = expect("here\nmark own\n", || (here(), gpu_range::mark!("own", domain = "own")));
    if !IS_OFF {
        let crate_domain = env!("CARGO_PKG_NAME").ends_with("2021").then_some("older");
        assert_eq!(
            (events[0].site.file(), events[0].site.line(), events[1].site.line()),
            (file!(), line, line + 2)
        );
        assert_eq!([events[0].site.domain(), events[1].site.domain()], [crate_domain, Some("own")]);
    }
}

#[test]
fn arguments_are_evaluated_only_where_they_are_recorded() {
    let mut evaluated = false;
    expect("mark mark [payload=1]\n", || {
        gpu_range::mark!(
            "mark",
            payload = {
                evaluated = true;
                1
            }
        )
    });
    assert_eq!(evaluated, !IS_OFF);
}
