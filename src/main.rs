// A double-click on Windows then opens no console.
#![cfg_attr(all(windows, feature = "gui"), windows_subsystem = "windows")]

/// With many lanes, the system's allocator is a large part of the time of an analysis.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    #[cfg(all(windows, feature = "gui"))]
    {
        use windows_sys::Win32::System::Console::{ATTACH_PARENT_PROCESS, AttachConsole};
        // SAFETY: it takes no pointer. It fails, and does nothing, unless a terminal has started
        // us.
        unsafe { AttachConsole(ATTACH_PARENT_PROCESS) };
    }
    ranklane::run()
}
