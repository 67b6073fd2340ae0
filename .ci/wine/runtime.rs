//! What Microsoft's C runtime defines and MinGW's does not, so that tests link for Wine.
#![no_std]

// Wine commits a thread's whole stack, so a large frame needs no probing. The data is never read.
core::arch::global_asm!(
    r#".globl __chkstk, ___chkstk_ms, _fltused, "??_7type_info@@6B@""#,
    "__chkstk: ___chkstk_ms: ret",
    r#"_fltused: "??_7type_info@@6B@": .quad 0"#,
);
