import io
import sys
import time

from dtprob.cli import output
from dtprob.engine.fallback import WATCHERS


def test_wide_characters_line_up():
    assert output.aligned([["年龄", "1"], ["age", "22"]]).splitlines() == ["年龄   1", "age   22"]


def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    output.emit("new", link)
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new\n",
        0o600,
    )


def test_progress_shows_on_a_terminal_only(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    with output.progress_bar("Fitting") as progress:
        assert progress is None
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(output, "QUIET_SECONDS", -1)
    monkeypatch.setenv("TERM", "xterm")
    with output.progress_bar("Fitting") as progress:
        progress(0.5)
        deadline = time.monotonic() + 60
        while "Fitting" not in sys.stderr.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert "Fitting" in sys.stderr.getvalue()
    assert "50%" in sys.stderr.getvalue()
    monkeypatch.setattr(output, "QUIET_SECONDS", 60)
    with output.progress_bar("Scoring"):
        WATCHERS[-1](True)
    assert "Scoring (compiling" in sys.stderr.getvalue() and not WATCHERS
