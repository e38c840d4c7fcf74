#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let outcome = runner_fleet::render(file);
    assert!(outcome.is_success || outcome.output.is_empty());
});
