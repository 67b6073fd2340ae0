#[test]
fn one_mistake_gives_one_error_and_right_code_gives_none() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("fail/*.rs");
    cases.pass("pass/*.rs");
}
