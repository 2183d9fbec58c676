//! The progress bar, Ctrl-C and other signals.

use std::{
    io::{IsTerminal, stderr},
    sync::{
        LazyLock, Once,
        mpsc::{RecvTimeoutError, channel},
    },
    thread,
    time::Duration,
};

use blkdat::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// Also the time that a job may take without showing a bar at all.
const REDRAW: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "{msg} {wide_bar} {binary_bytes}/{binary_total_bytes}, {eta} left";

static PROGRESS: LazyLock<Progress> = LazyLock::new(Progress::default);

/// The handle that this process's job reports to. The first Ctrl-C or request to terminate cancels
/// it, so that the job can clean up; the second ends the process.
pub fn progress() -> Progress {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(handle_signals);
    PROGRESS.clone()
}

fn handle_signals() {
    let handler = || {
        if was_interrupted() {
            std::process::exit(crate::exit::INTERRUPTED.into());
        }
        PROGRESS.cancel();
    };
    // A write past `ulimit -f` then fails as on a full disk, and the job cleans up.
    #[cfg(unix)]
    // SAFETY: this disposition runs no code of ours.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    // A job under `nohup` ignores SIGHUP, and must go on doing so.
    #[cfg(unix)]
    // SAFETY: these dispositions run no code of ours.
    let set_hangup = |disposition| unsafe { libc::signal(libc::SIGHUP, disposition) };
    #[cfg(unix)]
    let ignores_hangup = set_hangup(libc::SIG_IGN) == libc::SIG_IGN;
    // Without a handler, Ctrl-C ends the process at once, which every job survives.
    ctrlc::set_handler(handler).ok();
    #[cfg(unix)]
    if ignores_hangup {
        set_hangup(libc::SIG_IGN);
    }
}

/// Reading a map beyond the end of a file that has shrunk raises a signal, from which there is no
/// way back. This has the process say so as it ends. Windows does not let a mapped file shrink.
pub fn explain_lost_maps() {
    #[cfg(unix)]
    {
        extern "C" fn explain(_signal: libc::c_int) {
            const MESSAGE: &str = "error: a file was truncated, or its disk failed, while it was \
                                   mapped; read it without --direct-buffer\n";
            // SAFETY: the pointer and the length are of one text, and a handler may make both calls.
            unsafe {
                libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
                libc::_exit(crate::exit::FAILURE.into());
            }
        }
        // SAFETY: the handler has the signature of one, and touches no state.
        unsafe { libc::signal(libc::SIGBUS, explain as *const () as libc::sighandler_t) };
    }
}

pub fn was_interrupted() -> bool {
    PROGRESS.check().is_err()
}

/// Runs a job, with a progress bar if standard error is a terminal.
pub fn with_bar<T>(job: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return job();
    }
    let (running, ended) = channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
            let bar = ProgressBar::no_length().with_style(style);
            while ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                let stage = PROGRESS.stage();
                if bar.message() != stage.name {
                    bar.reset();
                    bar.set_message(stage.name);
                }
                bar.set_length(stage.total);
                bar.set_position(stage.done);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        job()
    })
}
