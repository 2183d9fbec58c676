"""Ctrl-C, other threads and progress, against a web server that is slow on demand.

The server runs in this process, so it answers only if blkdat releases the interpreter's lock.
"""

import os
import signal
import subprocess
import sys
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import blkdat

JOBS = {
    "count": lambda chain, _: chain.count(),
    "verify": lambda chain, _: chain.verify(),
    "to_arrow": lambda chain, _: chain.table("outputs").to_arrow(),
    "to_polars": lambda chain, _: chain.table("inputs").to_polars(),
    "to_pandas": lambda chain, _: chain.table("outputs").to_pandas(),
    "pyarrow": lambda chain, _: pa.table(chain.table("outputs")),
    "write": lambda chain, out: chain.table("outputs").write(out / "outputs.csv"),
    "export": lambda chain, out: chain.export(out / "export"),
    "balances": lambda chain, _: chain.balances().to_arrow(),
    "iterator": lambda chain, _: list(chain.transactions()),
}


def interrupt_next_read(web, pid, release):
    """The read gets no answer until `release` is set."""
    first = threading.Lock()

    def stall(_):
        if first.acquire(blocking=False):
            os.kill(pid, signal.SIGINT)
        release.wait(30)

    web.on_read = stall


def interrupted(web, job):
    """Runs a job that can end only by Ctrl-C, and lets the server answer again."""
    release = threading.Event()
    interrupt_next_read(web, os.getpid(), release)
    began = time.monotonic()

    def run():
        try:
            job()
        finally:
            time.sleep(0.01)  # Another library's error comes first.

    with pytest.raises(KeyboardInterrupt):
        run()
    assert time.monotonic() - began < 15, "the job waited for the server"
    release.set()


@pytest.mark.parametrize("name", JOBS)
def test_ctrl_c_ends_a_job_and_spares_the_chain(web, tmp_path, name):
    chain = blkdat.open(web.url)
    interrupted(web, lambda: JOBS[name](chain, tmp_path))
    assert chain.count().blocks == 401
    assert not [*tmp_path.rglob("*.csv"), *tmp_path.rglob("*.parquet")]


def test_ctrl_c_ends_opening(web):
    interrupted(web, lambda: blkdat.open(web.url))


def test_an_interrupted_iterator_goes_on(web):
    chain = blkdat.open(web.url)
    started = []
    interrupted(web, lambda: started.append(chain.blocks()) or next(started[0]))
    assert [block.height for block in started[0]] == list(range(401))


def test_ctrl_c_ends_the_command(web):
    ready = threading.Event()
    web.on_read = lambda _: ready.set() or web.closing.wait(30)
    command = [sys.executable, "-m", "blkdat", "count", web.url]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert ready.wait(30)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=15)[1], process.returncode) == ("interrupted\n", 130)


def test_ctrl_c_ends_a_lazy_scan(web):
    """In a process of its own: Polars needs its own signal handler, which Spark replaces."""
    script = f"""
import blkdat
frame = blkdat.open({web.url!r}).table("outputs").scan_polars()
input("ready\\n")
frame.collect()
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        interrupt_next_read(web, process.pid, web.closing)
        assert "KeyboardInterrupt" in process.communicate("\n", timeout=15)[1]


def test_threads_share_a_chain(chain, totals):
    table = chain.table("transactions", ["fee"])
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda _: table.to_polars()["fee"].sum(), range(8))
    assert list(sums) == [totals["fees"]] * 8


def slow_count(web, progress):
    chain = blkdat.open(web.url, progress=progress)
    web.on_read = lambda _: time.sleep(0.9)
    return chain.count()


def test_progress_goes_to_a_callable(web):
    reports = []
    count = slow_count(web, lambda *report: reports.append(report))
    assert ("reading", count.bytes) in {(stage, total) for stage, _, total in reports}


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (None, False)])
def test_progress_is_not_printed_into_logs_unasked(web, capsys, progress, shown):
    slow_count(web, progress)
    assert ("\rreading: " in capsys.readouterr().err) == shown


def test_a_notebook_gets_a_bar_that_is_then_removed(web, monkeypatch):
    shown = []

    def display(bundle, **_):
        shown.append(bundle["text/html"])
        return types.SimpleNamespace(update=display)

    shell = types.SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=display))
    slow_count(web, None)
    assert shown[0].startswith("<progress value=")
    assert shown[-1] == ""
