fn main() -> std::process::ExitCode {
    harness_host::run_command_line()
}
