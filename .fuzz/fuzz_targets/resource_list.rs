#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Whatever we pass on, a host must be able to read back.
    let output = runner_fleet::process(input).output;
    let again = runner_fleet::process(output.as_bytes());
    assert!(!again.diagnostics.contains("error[syntax]: invalid YAML"), "{output}\n{}", again.diagnostics);
});
