//! The `runner-fleet` program.

fn main() -> std::process::ExitCode {
    runner_fleet::main()
}
