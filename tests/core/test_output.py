import io
import json
import re
import sys

from legibly.cli.options import Format
from legibly.cli.output import emit, progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_progress_bar_loses_no_row_on_a_terminal(monkeypatch):
    terminal = Terminal()
    monkeypatch.setenv("TERM", "xterm")
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, terminal)
    rows = [{"name": f"[red]{number}"} for number in range(3)]
    emit(progress(rows, len(rows)), ["name"], Format.JSON)
    assert [json.loads(row) for row in re.findall(r"\{.*?\}", terminal.getvalue())] == rows
