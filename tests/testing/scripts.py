import subprocess
import sys


def run_script(script, folder):
    """Run a counterexample's script where no test file can be imported."""
    path = folder / "reproduce.py"
    path.write_text(script, "utf-8")
    command = [sys.executable, path]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
