//! Mistakes that must not compile, and the messages that say what to write.

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
