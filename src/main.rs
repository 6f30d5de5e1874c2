fn main() -> std::process::ExitCode {
    simdsl::cli::main()
}
