//! Serving until SIGTERM or Ctrl-C, and then for a bounded time.

use std::io;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

/// How long requests may go on after the signal. Docker kills a container after 10 seconds, and
/// the keys must have closed by then.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

/// Catches the signals from now on. The future that it returns ends when one has come.
#[cfg(unix)]
pub fn catch_signals(runtime: &Runtime) -> io::Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};

    let _context = runtime.enter();
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn catch_signals(runtime: &Runtime) -> io::Result<impl Future<Output = ()> + use<>> {
    let _context = runtime.enter();
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// After `signal` it takes no new requests. It returns when the open ones have ended or their time
/// is up, and leaves any that remain on the runtime.
pub async fn serve_until(
    signal: impl Future<Output = ()>,
    listener: TcpListener,
    routes: axum::Router,
) -> io::Result<()> {
    let (start_drain, drain_started) = oneshot::channel();
    let server = axum::serve(listener, routes).with_graceful_shutdown(async {
        let _ = drain_started.await;
    });
    let deadline = async {
        signal.await;
        let _ = start_drain.send(());
        tokio::time::sleep(DRAIN_TIMEOUT).await;
        eprintln!("ending the requests that are still open");
    };
    tokio::select! {
        outcome = server => outcome,
        () = deadline => Ok(()),
    }
}
