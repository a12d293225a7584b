// The functions of `certa._core` that record products, transforms and sorts of a `certa.Array`, and its Monte Carlo.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "certa/dense.hpp"
#include "certa/detail/lazy_payoff.hpp"
#include "certa/fft.hpp"
#include "certa/primitives.hpp"
#include "certa/sparse.hpp"
#include "lazy_host.hpp"

namespace certa::python {
namespace {

void bind_lazy_transform(nb::module_& module, const char* name, decltype(&lazy::fft) transform) {
  module.def(name, [transform](const LazyArray& x, std::vector<int> axes, FftNorm norm, std::int64_t length) {
    return wrap(transform(x, {.axes = std::move(axes), .norm = norm, .length = length}));
  });
}

void bind_lazy_sort(nb::module_& module, const char* name, decltype(&lazy::sort) sort) {
  module.def(
      name,
      [sort](const LazyArray& x, Axis axis, bool descending) {
        return wrap(sort(x, {.axis = axis, .descending = descending}));
      },
      nb::arg(), nb::arg().none(), nb::arg());
}

/// Returns each item's mean and standard error.
std::vector<std::pair<double, double>> estimate_payoff(const std::string& device, const nb::callable& payoff,
                                                       std::int64_t paths, std::uint64_t seed, int sobol_dimensions,
                                                       int scrambles) {
  const std::vector<Estimate> estimates = detail::monte_carlo(
      LazyHost::runner(), Device::parse(device),
      [&](detail::LazyDraws draws) { return nb::cast<std::vector<LazyArray>>(payoff(std::move(draws))); },
      {.paths = paths, .seed = seed, .sobol_dimensions = sobol_dimensions, .scrambles = scrambles});
  std::vector<std::pair<double, double>> pairs(estimates.size());
  std::ranges::transform(estimates, pairs.begin(),
                         [](const Estimate& e) { return std::pair(e.mean, e.standard_error); });
  return pairs;
}

}  // namespace

void bind_lazy_routines(nb::module_& module) {
  module.def("record_matmul", [](const LazyArray& a, const LazyArray& b, bool allow_tf32) {
    return wrap(lazy::matmul(a, b, {.allow_tf32 = allow_tf32}));
  });
  module.def("record_sparse_matmul",
             [](const SparseMatrix& a, const LazyArray& x, Op op) { return wrap(lazy::matmul(a, x, op)); });
  bind_lazy_transform(module, "record_fft", lazy::fft);
  bind_lazy_transform(module, "record_ifft", lazy::ifft);
  bind_lazy_transform(module, "record_rfft", lazy::rfft);
  bind_lazy_transform(module, "record_irfft", lazy::irfft);
  bind_lazy_sort(module, "record_sort", lazy::sort);
  bind_lazy_sort(module, "record_argsort", lazy::argsort);

  using detail::LazyDraws;
  nb::class_<LazyDraws>(module, "Draws")
      .def("path", [](const LazyDraws& draws) { return wrap(draws.path()); })
      .def("uniform", [](const LazyDraws& draws, std::int64_t k) { return wrap(draws.uniform(k)); })
      .def("normal", [](const LazyDraws& draws, std::int64_t k) { return wrap(draws.normal(k)); });
  module.def("monte_carlo", estimate_payoff);
}

}  // namespace certa::python
