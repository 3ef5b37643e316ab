import sys

import pytest

from tools.child_process import ChildCrashed, ChildProcess, ChildTimedOut

WORK = """
import os, pathlib, time

def run(what, argument=b""):
    print("noise")
    if what == b"sleep":
        pathlib.Path(argument.decode()).touch()
        time.sleep(600)
    if what == b"allocate":
        return bytes(10**9)
    if what == b"crash":
        os.abort()
    return str(os.getpid() if what == b"pid" else os.environ).encode()
"""


@pytest.fixture
def child(tmp_path, monkeypatch):
    (tmp_path / "work.py").write_text(WORK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("SOME_TOKEN", "hush")
    with ChildProcess("work:run", memory_bytes=200 * 10**6) as child:
        yield child


def test_one_child_serves_many_calls_and_inherits_no_secret(child):
    assert child.call(b"pid", seconds=30) == child.call(b"pid", seconds=30)
    environment = child.call(b"environment", seconds=30)
    assert b"PYTHONPATH" in environment and b"hush" not in environment


@pytest.mark.parametrize(
    ("what", "error"),
    [(b"sleep", ChildTimedOut), (b"allocate", ChildCrashed), (b"crash", ChildCrashed)],
)
def test_a_failure_costs_one_call(child, tmp_path, what, error):
    if what == b"allocate" and sys.platform != "linux":
        pytest.skip("only Linux enforces the memory limit")
    first = child.call(b"pid", seconds=30)
    with pytest.raises(error):
        child.call(what, bytes(tmp_path / "began"), seconds=0.2 if what == b"sleep" else 30)
    assert child.call(b"pid", seconds=30) != first
