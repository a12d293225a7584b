#include "cases.hpp"

namespace certa::testing::functors {

Reduced<double> sum_awkward(Context& context, std::int64_t count, double slice_seconds) {
  return transform_reduce(context, count, [] CERTA_HOST_DEVICE(std::int64_t i) { return awkward_term(i); }, 0.0, Plus{},
                          {slice_seconds});
}

Reduced<std::int64_t> count_to(Context& context, std::int64_t count) {
  return transform_reduce(context, count, [] CERTA_HOST_DEVICE(std::int64_t) { return 1; }, std::int64_t{0});
}

int sum_as_int(Context& context, int count) {
  return transform_reduce(
             context, count, [] CERTA_HOST_DEVICE(std::int64_t i) { return static_cast<int>(i); }, 0)
      .value;
}

template <class T>
struct ElementOf {
  const T* values;

  CERTA_HOST_DEVICE T operator()(std::int64_t i) const { return values[i]; }
};

template <class Sum, class Term>
Sum sum_as(Context& context, const std::vector<Term>& terms) {
  const FunctorData<Term> placed(context, terms);
  return transform_reduce(context, std::ssize(terms), ElementOf<Term>{placed.data()}, Sum{0}).value;
}
template std::int64_t sum_as(Context&, const std::vector<std::int64_t>&);
template std::uint64_t sum_as(Context&, const std::vector<std::int64_t>&);
template std::int64_t sum_as(Context&, const std::vector<std::uint64_t>&);

std::pair<std::vector<std::int64_t>, std::int64_t> sum_pairs(Context& context, IndexSpace space) {
  const auto pair = [] CERTA_HOST_DEVICE(std::int64_t item, std::int64_t path) { return 1000 * item + path; };
  return {transform_reduce_by_item(context, space, pair, std::int64_t{7}).value,
          transform_reduce(context, space, pair, std::int64_t{7}).value};
}

Profile sum_profiles(Context& context, std::int64_t count) {
  const auto make = [] CERTA_HOST_DEVICE(std::int64_t i) {
    Profile profile;
    for (int k = 0; k < profile_length; ++k) {
      profile.at[k] = static_cast<float>((i + k) % 3);
    }
    return profile;
  };
  const auto add = [] CERTA_HOST_DEVICE(Profile a, const Profile& b) {
    for (int k = 0; k < profile_length; ++k) {
      a.at[k] += b.at[k];
    }
    return a;
  };
  return transform_reduce(context, count, make, Profile{}, add).value;
}

Result squares(Context& context, std::int64_t count) {
  return transform(context, count, [] CERTA_HOST_DEVICE(std::int64_t i) { return i * i; });
}

Result count_calls(Context& context, std::int64_t count, std::uint64_t* calls, bool is_pure) {
  const auto counted = [calls] CERTA_HOST_DEVICE(std::int64_t i) {
    detail::add_atomically(calls, 1);
    return i;
  };
  return transform(context, count, counted, {.is_pure = is_pure});
}

Result halves(Context& context, const Array& floats) {
  return transform<float>(context, floats, [] CERTA_HOST_DEVICE(float x) { return x / 2.0; });
}

double sum_products(Context& context, const Array& doubles, double slice_seconds) {
  return transform_reduce<double>(context, doubles, [] CERTA_HOST_DEVICE(double x) { return x * (x - 1); }, 0.0, Plus{},
                                  {slice_seconds})
      .value;
}

double sum_table(Context& context, const Array& doubles, const std::function<void(const double*)>& meanwhile) {
  const FunctorData<double> table(context, doubles);
  meanwhile(table.data());
  return transform_reduce(context, doubles.size(), ElementOf<double>{table.data()}, 0.0).value;
}

double largest(Context& context, const Array& doubles) {
  return transform_reduce<double>(
             context, doubles, [] CERTA_HOST_DEVICE(double x) { return x; }, -HUGE_VAL,
             [] CERTA_HOST_DEVICE(double a, double b) { return a > b ? a : b; })
      .value;
}

Reduced<double> slow_sum(Context& context, IndexSpace space, int steps, double slice_seconds) {
  const auto walk = [steps] CERTA_HOST_DEVICE(std::int64_t item, std::int64_t path) {
    double total = 0;
    for (int k = 0; k < steps; ++k) {
      total += random_uniform(item, path, k);
    }
    return total;
  };
  return transform_reduce(context, space, walk, 0.0, Plus{}, {slice_seconds});
}

Estimate asian_call(Context& context, const MonteCarloOptions& options) {
  const FunctorData<BridgeStep> bridge(context, brownian_bridge({0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1}));
  const BridgeStep* const steps = bridge.data();
  const auto payoff = [steps] CERTA_HOST_DEVICE(const Draws& draws) {
    double path[8];
    brownian_path(steps, 8, [&](int k) { return draws.normal(k); }, path);
    double mean_log = 0;
    for (int k = 0; k < 8; ++k) {
      mean_log += (0.2 * path[k] - 0.02 * (k + 1) / 8) / 8;
    }
    return std::fmax(100 * std::exp(mean_log) - 100, 0.0);
  };
  return monte_carlo(context, payoff, options).value;
}

Reduced<std::vector<Estimate>> integrate(Context& context, const std::vector<Integrand>& integrands,
                                         const MonteCarloOptions& options) {
  const FunctorData<Integrand> placed(context, integrands);
  const Integrand* const each = placed.data();
  const auto value = [each] CERTA_HOST_DEVICE(std::int64_t item, const Draws& draws) { return each[item](draws); };
  return monte_carlo(context, std::ssize(integrands), value, options);
}

void poisoned(Context& context, const MonteCarloOptions& options) {
  monte_carlo(
      context, 3,
      [] CERTA_HOST_DEVICE(std::int64_t item, const Draws& draws) {
        if (item < 2 || draws.path < 77) {
          return 1.0;
        }
        return draws.path == 77 ? NAN : HUGE_VAL;
      },
      options);
}

}  // namespace certa::testing::functors
