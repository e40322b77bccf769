fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    ask_for_large_pages();
    harness_host::run_command_line()
}

/// Code that the kernel has read from the disk in small pages makes every later hook a sixth slower to start.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe interface gives advice on a program's own code")]
fn ask_for_large_pages() {
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    let (start, end) = (&raw const __executable_start, &raw const etext);
    // SAFETY: the linker puts these around our code, and this advice changes no contents. A refusal costs only speed.
    unsafe {
        libc::madvise(start.cast_mut().cast(), end.addr() - start.addr(), libc::MADV_HUGEPAGE)
    };
}
