"""The wheel's complex functions at the ends of the range, where Windows' C library differs most from Linux's."""

import os
import pickle
import subprocess

import pytest

import extremes
from conftest import PYTHON, WINE

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ANSWER_CALLS = """
import pickle, sys
import certa
while sys.stdin.buffer.peek():
    name, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(getattr(certa, name)(*arguments), sys.stdout.buffer)
    sys.stdout.flush()
"""


@pytest.fixture(scope="module")
def on_windows(wheel_variables):
    """Gives certa's function of a name, which is computed by one Python under Wine."""
    line = [WINE, PYTHON, "-W", "ignore", "-c", ANSWER_CALLS]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(line, env=os.environ | wheel_variables, **pipes) as python:

        def call(name, arguments):
            pickle.dump((name, arguments), python.stdin)
            python.stdin.flush()
            assert python.stdout.peek(), python.stderr.read().decode()
            return pickle.load(python.stdout)

        yield lambda name: lambda *arguments: call(name, arguments)


@pytest.mark.parametrize("name", extremes.FUNCTIONS)
def test_complex_functions(on_windows, name):
    for dtype in ("c8", "c16"):
        extremes.assert_overflows_only_with_its_results(name, on_windows(name), dtype)
    extremes.assert_follows_c99_at_infinities_and_nan(name, on_windows(name))


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("name", ["multiply", "divide"])
def test_complex_arithmetic(on_windows, name, dtype):
    extremes.assert_arithmetic_overflows_only_with_its_results(name, on_windows(name), dtype)
