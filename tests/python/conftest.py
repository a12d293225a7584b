import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import certa

settings.register_profile(
    "certa", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("certa")

# A shell's background job ignores Ctrl-C, and the interpreters that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# These files test the checkout, or need forks, POSIX signals, a shell or a compiler.
OF_LINUX = "declarations exit initial_values installation layers manual mersenne_stops processes shell_help"
collect_ignore = [f"test_{name}.py" for name in OF_LINUX.split() if sys.platform == "win32"]


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def build():
    """The folder with bin and fixtures. The package lies in it in a packed build, and in its python otherwise."""
    parent = Path(certa.__file__).parents[1]
    return parent.parent if parent.name == "python" else parent


@pytest.fixture(scope="session")
def command(build):
    """The program `certa`. Windows is tested from the wheel, which has it inside the package."""
    return Path(certa.__file__).with_name("certa.exe") if sys.platform == "win32" else build / "bin/certa"


@pytest.fixture(scope="session")
def gpu():
    try:
        return certa.Context("cuda")
    except certa.DeviceError as error:
        if "CERTA_REQUIRE_GPU" in os.environ:
            raise
        pytest.skip(f"no GPU: {error.code}")


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    """Runs one test body on each back end."""
    with certa.Context("cpu") if request.param == "cpu" else request.getfixturevalue("gpu") as context:
        yield context.device


@pytest.fixture
def python(tmp_path):
    """Starts a fresh interpreter in an empty folder. One that a failed test leaves running is killed."""
    started = []

    def start(*arguments, **environment):
        paths = os.pathsep.join(
            [str(Path(certa.__file__).parents[1]), str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
        )
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths} | environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()


@pytest.fixture
def output_of(python):
    """Runs a script in a fresh interpreter, which must succeed, and gives what it printed."""

    def run(script, **environment):
        process = python("-W", "ignore", "-c", textwrap.dedent(script), **environment)
        output = process.communicate(timeout=240)[0]
        assert process.returncode == 0, output
        return output.strip()

    return run


@pytest.fixture(scope="session")
def blas_path(build):
    return build / "lib/libcerta_blas.so"
