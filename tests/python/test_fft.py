import re

import numpy as np
import pytest
import scipy.fft
from hypothesis import given
from hypothesis import strategies as st

import certa
from layouts import FLOATS, REALS, arrays, assert_close, shapes
from scipy_backend import MODULES

pytestmark = pytest.mark.usefixtures("device")

KINDS = st.sampled_from(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
NORMS = st.sampled_from([None, "backward", "ortho", "forward"])


def compare(name, x, *arguments):
    try:
        expected = getattr(scipy.fft, name)(x.copy(), *arguments)  # SciPy refuses some strides.
    except ValueError:
        with pytest.raises(certa.InputError):
            getattr(certa.fft, name)(x, *arguments)
        return
    before = x.copy()
    found = getattr(certa.fft, name)(x, *arguments)
    assert found.dtype == expected.dtype
    assert_close(found, expected, 32)
    np.testing.assert_array_equal(x, before)


def inputs(kind, shape):
    return arrays(["i2", *(REALS if kind in ("rfft", "ihfft") else FLOATS)], shape)


@given(st.data(), KINDS, st.sampled_from([None, -1]) | st.integers(1, 20), NORMS)
def test_one_axis(data, kind, n, norm):
    x = data.draw(inputs(kind, shapes(1, min_dims=1, max_dims=3, max_side=13)))
    compare(kind, x, n, data.draw(st.integers(-x.ndim, x.ndim - 1)), norm)


@given(KINDS)
def test_a_length_of_zero_is_refused(kind):
    with pytest.raises(certa.InputError, match=f"^{kind}: n is 0"):
        getattr(certa.fft, kind)(np.ones(4), 0)


def test_an_error_names_the_function_that_was_called():
    with pytest.raises(certa.InputError, match=r"^hfft2: an array of shape \(4,\) cannot be transformed"):
        certa.fft.hfft2(np.ones(4))


@pytest.mark.parametrize("axis", [None, (0, 1)])
def test_a_transform_along_one_axis_takes_no_more(axis):
    with pytest.raises(certa.InputError, match="axis is"):
        certa.fft.fft(np.eye(2), axis=axis)


@given(st.data(), KINDS, NORMS)
def test_any_axes(data, kind, norm):
    x = data.draw(inputs(kind, shapes(2, min_dims=1, max_dims=5, max_side=5)))
    axes = data.draw(st.lists(st.integers(0, x.ndim - 1), min_size=1, unique=True))
    lengths = data.draw(st.none() | st.lists(st.sampled_from([-1, 1, 2, 3, 7]), min_size=len(axes), max_size=len(axes)))
    compare(kind + "n", x, lengths, axes, norm)
    compare(kind + "2", x)


def test_scipy_computes_through_certa_and_keeps_what_certa_lacks():
    x = np.arange(6.0)
    with scipy.fft.set_backend(certa.fft):
        certa.sum(x)
        assert_close(scipy.fft.dct(x), scipy.fft.dct(x[::-1])[:6] * [1, -1, 1, -1, 1, -1], 8)
        if np.finfo(np.longdouble).bits > 64:
            assert scipy.fft.fft(x.astype(np.longdouble)).dtype == np.clongdouble
        assert certa.last_report().operation == "sum"
        assert_close(scipy.fft.rfft(x=x, n=4, workers=2), [6, -2 + 2j, -2], 4)
    assert certa.last_report().operation == "rfft"


@pytest.mark.parametrize(
    "call",
    [
        lambda: scipy.fft.fht(np.arange(8.0), 0.1, 0.5),
        lambda: scipy.fft.ifht(A=np.arange(8.0), dln=0.1, mu=0.5),
        lambda: scipy.fft.fft(np.ma.masked_array([1.0, 2, 3], [0, 1, 0])),
        lambda: scipy.fft.dst(np.ma.masked_array([1.0, 2, 3])),
        lambda: scipy.fft.irfftn(np.arange(3.0).reshape(3, 1)),
        lambda: scipy.fft.hfft2(np.arange(3.0).reshape(3, 1)),
        lambda: scipy.fft.fft(np.array([1, 2.5], object)),
        lambda: scipy.fft.fft(np.ones((0, 4))),
        lambda: scipy.fft.fftn(np.ones(2, np.float16), axes=()),
    ],
)
def test_the_backend_changes_no_result_of_scipys(call):
    expected = call()
    with scipy.fft.set_backend(certa.fft):
        found = call()
    assert found.dtype == expected.dtype
    assert_close(found, expected, 32)


def test_scipys_own_tests_pass_with_certa_as_the_only_backend(python, device):
    run = python(
        "-m",
        "pytest",
        "-q",
        "-rs",
        "-p",
        "scipy_backend",
        "-p",
        "no:cacheprovider",
        "--pyargs",
        *MODULES,
        DEVICE=device,
    )
    output = run.communicate()[0]
    assert run.returncode == 0, output
    print(output)
    assert int(re.search(r"certa served (\d+) calls", output)[1]) > 10_000
