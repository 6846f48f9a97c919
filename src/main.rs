/// With many lanes, the system's allocator is a large part of the time of an analysis.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    #[cfg(all(windows, feature = "gui"))]
    close_own_console();
    ranklane::run()
}

/// A shell waits for the exit status only of a console program. After a double-click, such a program
/// gets a console that nobody else uses.
#[cfg(all(windows, feature = "gui"))]
fn close_own_console() {
    use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
    let mut process_ids = [0; 2];
    // SAFETY: the length is that of the array.
    let process_count = unsafe { GetConsoleProcessList(process_ids.as_mut_ptr(), 2) };
    if process_count == 1 {
        // SAFETY: nothing has been written to the console yet.
        unsafe { FreeConsole() };
    }
}
