fn main() -> std::process::ExitCode {
    penstock_temporal::worker::main()
}
