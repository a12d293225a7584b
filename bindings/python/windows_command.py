"""Starts the certa.exe that lies in the package. A wheel for Windows holds this as the module certa_command."""

import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path


def main() -> int:
    spec = find_spec("certa")
    if spec is None or spec.origin is None:
        sys.exit("certa: its package is missing. Run: pip install --force-reinstall certa")
    # Ctrl-C reaches certa.exe too, which must have the time to save its work.
    signal.signal(signal.SIGINT, lambda _number, _frame: None)
    return subprocess.call([Path(spec.origin).with_name("certa.exe"), *sys.argv[1:]])
