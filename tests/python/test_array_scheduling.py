"""Kernels that share a step give the same results as alone. Repeated runs reach a GPU's compiled kernels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import certa


def softmax(xp, x, keep):
    weights = keep(xp.exp(x - keep(xp.max(x, axis=-1, keepdims=True))))
    return weights / keep(xp.sum(weights, axis=-1, keepdims=True))


def softmax_by_reciprocal(xp, x, keep):
    weights = keep(xp.exp(x - keep(xp.max(x, axis=-1, keepdims=True))))
    return keep(1 / keep(xp.sum(weights, axis=-1, keepdims=True))) * weights


def standardise(xp, x, keep):
    centred = x - keep(xp.sum(x, axis=-1, keepdims=True) / x.shape[-1])
    return centred / keep(xp.sqrt(keep(xp.sum(centred * centred, axis=-1, keepdims=True))))


def subtract_integer_totals(xp, x, keep):
    counts = xp.astype(x * 1000, xp.int64)
    return counts - keep(xp.sum(counts, axis=-1, keepdims=True)) * keep(xp.min(counts, axis=-1, keepdims=True))


def use_other_rows(xp, x, keep):
    return x - keep(xp.max(x, axis=-1, keepdims=True))[::-1]


def use_totals_as_a_row(xp, x, keep):
    square = x.reshape(-1, x.shape[-1])[: x.shape[-1], : x.size // x.shape[-1]]
    return square - keep(xp.max(square, axis=-1))


def gather_totals(xp, x, keep):
    totals = keep(xp.max(x, axis=-1)).reshape(-1)
    return x - totals[xp.astype(abs(x) * 1000, xp.int64) % totals.size]


def evaluated(x):
    certa.eval(x)
    return x


@pytest.mark.parametrize(
    ("program", "shape", "dtype"),
    [
        (softmax, (300, 4096), "float64"),
        (softmax, (3, 500, 777), "float32"),
        (softmax, (17000, 65), "float64"),
        (softmax, (200, 4097), "float64"),
        (softmax_by_reciprocal, (1000, 1001), "float64"),
        (standardise, (1000, 1001), "float64"),
        (subtract_integer_totals, (1000, 1001), "float64"),
        (use_other_rows, (1000, 1000), "float64"),
        (use_totals_as_a_row, (1000, 1000), "float64"),
        (gather_totals, (1000, 1000), "float64"),
    ],
)
def test_kernels_on_rows(device, program, shape, dtype):
    given = np.random.default_rng(1).standard_normal(shape).astype(dtype)
    x = certa.asarray(given)
    one_by_one = np.asarray(program(certa, x, evaluated))
    assert_allclose(one_by_one, program(np, given, lambda y: y), rtol=0, atol=20 * np.finfo(dtype).eps)
    for _ in range(1 if device == "cpu" else 25):
        assert_array_equal(np.asarray(program(certa, x, lambda y: y)), one_by_one)
        assert certa.last_report().retries == 0


def test_many_small_kernels_of_all_kinds(device):
    random = np.random.default_rng(2)
    given = [random.integers(-99, 99, random.integers(1, 90, 2)) for _ in range(700)]
    programs = [lambda x: x.sum(), lambda x: (x / 4).max(axis=0) * 3, lambda x: x.T - x.sum(axis=1), lambda x: x > 0]
    results = [programs[i % 4](certa.asarray(x)) for i, x in enumerate(given)]
    certa.eval(*results)
    assert certa.last_report().retries == 0
    for i, (result, x) in enumerate(zip(results, given, strict=True)):
        assert_array_equal(np.asarray(result), programs[i % 4](x), strict=True)


def test_an_error_among_many_small_kernels_names_its_own_operands(device):
    results = [certa.asarray([1, 2**62 if i == 13 else i]) * (i + 1) for i in range(40)]
    with pytest.raises(certa.InputError, match=rf"multiply\({2**62}, 14\)"):
        certa.eval(*results)


def test_a_long_loop_on_large_arrays_is_cut_into_kernels(device):
    def program(position, speed):
        for step in range(150):
            speed = speed - position / (100 + step)
            position = position + speed / 128
        return position

    given = np.random.default_rng(4).random((2, 1 << 17))
    assert_array_equal(np.asarray(program(*certa.asarray(given))), program(*given))
    assert certa.last_report().method != "1 fused kernel"


def test_a_shape_can_be_assigned_where_no_copy_is_needed(device):
    x = certa.arange(6)
    x.shape = (2, -1)
    assert_array_equal(np.asarray(x), [[0, 1, 2], [3, 4, 5]])
    with pytest.raises(AttributeError, match="reshape"):
        x.T.shape = 6
