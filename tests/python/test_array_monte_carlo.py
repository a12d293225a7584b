"""certa.monte_carlo against closed forms. tests/lazy/payoff_test.cpp compares its draws with a C++ functor's."""

import math

import numpy as np
import pytest
from scipy.stats import norm

import certa


def call_option(draws, steps=4):
    spot = 100.0
    for step in range(steps):
        spot = spot * certa.exp(0.2 * math.sqrt(1 / steps) * draws.normal(step) - 0.02 / steps)
    return certa.maximum(spot - 100, 0)


BLACK = 100 * (norm.cdf(0.1) - norm.cdf(-0.1))


@pytest.mark.parametrize(("sobol_dimensions", "most_error"), [(0, 0.06), (2, 0.05), (4, 0.005)])
def test_a_call_has_blacks_price(device, sobol_dimensions, most_error):
    estimate = certa.monte_carlo(call_option, seed=5, sobol_dimensions=sobol_dimensions)
    assert abs(estimate.mean - BLACK) < 4 * estimate.standard_error < 4 * most_error
    report = certa.last_report()
    assert (report.operation, report.device, report.outcome) == ("monte_carlo", device, "passed")


def test_a_long_path_is_fused_in_pieces(device):
    estimate = certa.monte_carlo(lambda draws: call_option(draws, 30), 1 << 17)
    assert abs(estimate.mean - BLACK) < 4 * estimate.standard_error


@pytest.mark.parametrize(("paths", "sobol_dimensions"), [(5_000_011, 0), (16 * 300_007, 1), (1001, 0)])
def test_every_path_counts_once(device, paths, sobol_dimensions):
    estimate = certa.monte_carlo(lambda draws: draws.path, paths, sobol_dimensions=sobol_dimensions)
    assert estimate.mean == pytest.approx((paths - 1) / 2, rel=1e-13)
    if not sobol_dimensions:
        assert estimate.standard_error == pytest.approx(math.sqrt((paths + 1) / 12), rel=1e-12)


def test_several_quantities_share_their_draws(device):
    uniform, below, same = certa.monte_carlo(
        lambda draws: (draws.uniform(7), draws.normal(7) < 1, draws.uniform(7) < norm.cdf(1))
    )
    assert abs(uniform.mean - 0.5) < 4 * uniform.standard_error
    assert abs(below.mean - norm.cdf(1)) < 4 * below.standard_error
    assert below == same


def test_a_heavy_tail_is_not_trusted(device):
    with pytest.warns(certa.CertaWarning, match="cannot be trusted"):
        certa.monte_carlo(lambda draws: 1 / draws.uniform(0))
    assert certa.last_report().outcome == "inconclusive"


def test_a_value_that_is_not_finite_names_its_path_and_its_operation(device):
    with (
        pytest.warns(certa.CertaWarning, match=r"log\(0\) gives -inf.*test_array_monte_carlo.py"),
        pytest.raises(certa.InputError, match="path 40000 gave -inf"),
    ):
        certa.monte_carlo(lambda draws: certa.log(abs(draws.path - 40000.0)), sobol_dimensions=1)


@pytest.mark.parametrize(
    ("payoff", "options", "message"),
    [
        (call_option, {"paths": 1}, "no standard error"),
        (call_option, {"paths": 2**45}, "too many"),
        (call_option, {"paths": 1001, "sobol_dimensions": 1}, "cannot be split"),
        (call_option, {"sobol_dimensions": 4000}, "4000 dimensions"),
        (call_option, {"seed": -1}, "seed"),
        (lambda draws: draws.normal(-1), {}, "draw -1"),
        (lambda draws: draws.normal(0)[:5], {}, r"shape \(5,\)"),
        (lambda draws: draws.normal(0).mean(), {}, r"shape \(\)"),
        (lambda draws: draws.normal(0) * 1j, {}, "complex128"),
        (lambda draws: np.asarray(draws.normal(0)), {}, "ndarray"),
        (lambda draws: [], {}, "no arrays"),
        (3.0, {}, "payoff is 3.0"),
    ],
)
def test_bad_input(device, payoff, options, message):
    with pytest.raises(certa.InputError, match=message):
        certa.monte_carlo(payoff, **options)


def test_a_payoff_with_many_draws_gets_fewer_paths_at_once(device):
    sizes = []

    def payoff(draws):
        many = [draws.uniform(k) for k in range(255)]
        sizes.append(many[0].size)
        return many[0]

    certa.monte_carlo(payoff, 1 << 20)
    assert sum(sizes) == 1 << 20
    assert max(sizes) == 1 << 18


def test_errors_name_the_output_and_come_without_warnings_of_certas_own_steps(device):
    with pytest.raises(certa.InputError, match="gave inf for output 1"):
        certa.monte_carlo(lambda draws: (draws.uniform(0), draws.uniform(0) + math.inf))
    with pytest.raises(certa.InputError, match="variance overflows"):
        certa.monte_carlo(lambda draws: 1e200 * draws.normal(0))
