"""No command opens a connection that was not asked for."""

import os
import re
import shutil
import subprocess

import httpx
import pytest

WATCH_SOCKETS = """
import os, sys
def watch(event, details):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, details, file=open(os.environ["SOCKET_LOG"], "a"))
sys.addaudithook(watch)
print("watching", file=open(os.environ["SOCKET_LOG"], "a"))
"""


COMMANDS = """
legibly degrade --generate 1 --category receipt --dpi 100 -d focus_blur --levels 2 -o set
legibly score set --report score.html
legibly enhance examples/receipt.jpg -o enhanced
legibly ocr set -o read
legibly accuracy set/receipt_001_clean.txt examples/receipt.txt --report diff.html
legibly bench set --report bench.html
legibly capture run set -n 1 --phone Samsung --only 'S_*_Ob1' --megapixels 0.1 -o shots
legibly rank simulate --images 9 --runs 1 --report plan.html
"""


@pytest.fixture
def watched(checkout, monkeypatch):
    """Every Python process that starts from here on logs its connections."""
    (checkout / "sitecustomize.py").write_text(WATCH_SOCKETS)
    monkeypatch.setenv("PYTHONPATH", str(checkout), prepend=os.pathsep)
    monkeypatch.setenv("SOCKET_LOG", str(checkout / "log"))
    return lambda: set((checkout / "log").read_text().splitlines())


def test_the_commands(watched, checkout):
    """Where strace is at hand, native code is seen too."""
    trace = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=connect,sendto", "-o", "trace"]
    usable = bool(shutil.which("strace")) and not subprocess.call([*trace, "true"])
    subprocess.run([*trace * usable, "bash", "-e", "-c", COMMANDS], check=True, capture_output=True)
    assert watched() == {"watching"}
    assert not usable or "AF_INET" not in (checkout / "trace").read_text()


@pytest.mark.parametrize("command", ["serve -j 1", "rank serve examples --question Which?"])
def test_the_servers(watched, command):
    server = subprocess.Popen(["legibly", *command.split(), "--port", "0"], stdout=subprocess.PIPE)
    try:
        link = re.search(r"http\S+", server.stdout.readline().decode())[0]
        assert httpx.get(link, trust_env=False, timeout=60).is_success
    finally:
        server.terminate()
        server.communicate()
    assert watched() == {"watching"}
