#!python
"""Starts the certa command that lies in the package, without importing either."""

import os
import sys
from importlib.util import find_spec

spec = find_spec("certa")
if spec is None or spec.origin is None:
    sys.exit("certa: its package is missing. Run: pip install --force-reinstall certa")
os.execv(os.path.join(os.path.dirname(spec.origin), "certa"), sys.argv)
