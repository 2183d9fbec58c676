//! The places that a store is called from.

use blkdat_testkit::{Server, testdata};
use tokio::runtime::Builder;

use crate::{
    mock::Mock,
    support::{Client, contents},
};

/// A client and the test chain's URL for the mock and for each real server.
fn sources() -> Vec<(Client, String)> {
    let real =
        Server::all().map(|server| (Client::new(&server.settings), server.url + "/testdata"));
    real.chain([(Client::new(&[]), Mock::serving(&testdata()).url(""))]).collect()
}

#[test]
fn a_task_of_another_runtime_can_read() {
    for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
        let runtime = builder.build().unwrap();
        let task = runtime.spawn(async {
            for (client, url) in sources() {
                // Hundreds of requests from this thread, more than tokio's budget for one task.
                let chain = client.options.split_size(1).open([url]).unwrap();
                assert_eq!(contents(chain.splits()).len(), 401);
            }
        });
        runtime.block_on(task).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_forked_child_and_its_parent_both_go_on_reading() {
    use std::{env, panic, process::Command};

    // The threads of other tests could hold a lock at the moment of the fork.
    const ALONE: &str = "BLKDAT_TEST_ALONE";
    if env::var_os(ALONE).is_none() {
        let name = std::thread::current().name().unwrap().to_owned();
        let mut rerun = Command::new(env::current_exe().unwrap());
        let output = rerun.args(["--exact", &name]).env(ALONE, "1").output().unwrap();
        return crate::support::assert_says(&String::from_utf8_lossy(&output.stdout), "1 passed");
    }

    for (client, url) in sources() {
        let chain = client.open(url);
        let expected = contents(chain.splits());
        // SAFETY: no other thread is at work, and the child leaves through `_exit`.
        let status = unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(120);
                let read = panic::AssertUnwindSafe(|| contents(chain.splits()) == expected);
                let is_same = panic::catch_unwind(read).unwrap_or(false);
                drop((chain, client));
                libc::_exit(i32::from(!is_same));
            }
            let mut status = -1;
            libc::waitpid(child, &mut status, 0);
            status
        };
        assert_eq!(status, 0);
        assert!(contents(chain.splits()) == expected);
    }
}
