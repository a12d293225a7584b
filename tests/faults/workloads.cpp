#include "faults/workloads.hpp"

#include <algorithm>

#include "functors/cases.hpp"
#include "support/forced_methods.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using Arrays = std::vector<Array>;
using ArrayCall = std::function<Arrays(Context&, const Arrays&)>;

Array operand_of(Inputs inputs, const Array& array) {
  return inputs.maker != nullptr && array.size() > 0 ? LazyArray(*inputs.maker, array).evaluate().array : array;
}

/// The results of operands on a GPU stay there.
Arrays on_host(Context& context, Arrays results) {
  std::ranges::transform(results, results.begin(), [&](const Array& result) { return result.to_host(context); });
  return results;
}

OptionBook book_from(Inputs inputs, const std::vector<Option>& options) {
  OptionBook book = book_of(options);
  for (Array* const column : {&book.contract,
                              &book.type,
                              &book.spot,
                              &book.strike,
                              &book.expiry,
                              &book.rate,
                              &book.dividend,
                              &book.volatility,
                              &book.barrier,
                              &book.rebate,
                              &book.fixings,
                              &book.past_fixings,
                              &book.elapsed,
                              &book.average,
                              &book.extreme,
                              &book.exchange_rate,
                              &book.exchange_volatility,
                              &book.foreign_rate,
                              &book.correlation,
                              &book.mean_reversion,
                              &book.long_run_volatility,
                              &book.volatility_of_variance}) {
    *column = operand_of(inputs, *column);
  }
  return book;
}

std::function<Call(Inputs)> on_random(DType dtype, const std::vector<Shape>& shapes, const ArrayCall& operation) {
  return [=](Inputs inputs) -> Call {
    std::mt19937_64 random(inputs.variant);
    Arrays operands;
    for (const Shape& shape : shapes) {
      operands.push_back(operand_of(inputs, random_array(random, dtype, shape)));
    }
    return [=](Context& context) { return on_host(context, operation(context, operands)); };
  };
}

/// A view that keeps the matrix's checksum, as those of array programs do. `Array::data` would give that up.
Array view_of(const Array& matrix, const Shape& shape, const Shape& strides) {
  Array view = Array::borrow(matrix.address(), matrix.dtype(), shape, strides, matrix.device(), [matrix] {});
  view.set_seal(matrix.seal());
  return view;
}

Array turned(const Array& matrix) {
  return view_of(matrix, {matrix.shape()[1], matrix.shape()[0]}, {matrix.strides()[1], matrix.strides()[0]});
}

Array every_other(const Array& matrix) {
  return view_of(matrix, {matrix.shape()[0], matrix.shape()[1] / 2}, {matrix.strides()[0], 2});
}

Arrays multiply_by_moduli(Context& context, const Arrays& in) {
  return {matmul_by_moduli(context, in[0], in[1]).array};
}

ArrayCall fused(Result (*transform)(Context&, const Array&, const FftOptions&), const FftOptions& options = {}) {
  return [=](Context& context, const Arrays& in) -> Arrays {
    const FusedFftsOfAnySize forced(context);
    return {transform(context, in[0], options).array};
  };
}

Arrays update_in_place(Context& context, const Arrays& in) {
  const Array c = map(context, Function::negative, in[2].to_device(context)).array;
  gemm(context, Op::none, Op::transpose, 2, every_other(in[0].to_device(context)), in[1], 0.5, every_other(c));
  return {c.to_host(context)};
}

Arrays solve(Context& context, const Arrays& in) {
  const Array a = map(context, Arithmetic::multiply, in[0], Array::scalar(0.02)).array;
  const Array b = map(context, Function::negative, in[1]).array;
  trsm(context, Side::left, Triangle::lower, Op::none, Diagonal::unit, 1, a, b);
  return {b};
}

std::function<Call(Inputs)> on_sparse(const std::function<Arrays(Context&, const SparseMatrix&, const Array&)>& use) {
  return [=](Inputs inputs) -> Call {
    constexpr std::int64_t order = 3000;
    constexpr std::int64_t count = 80'000;
    std::mt19937_64 random(inputs.variant);
    const auto indices = [&] {
      std::vector<std::int32_t> drawn(count);
      std::ranges::generate(drawn, [&] { return static_cast<std::int32_t>(random() % order); });
      return Array::from(drawn);
    };
    const Triplets entries{indices(), indices(), random_array(random, DType::float64, {count})};
    const Array x = operand_of(inputs, random_array(random, DType::float64, {order}));
    if (inputs.maker != nullptr) {
      return [=, matrix = SparseMatrix::from_triplets(*inputs.maker, {order, order}, entries)](Context& context) {
        return on_host(context, use(context, matrix, x));
      };
    }
    return [=](Context& context) {
      return use(context, SparseMatrix::from_triplets(context, {order, order}, entries), x);
    };
  };
}

Arrays sum_fused_rows(Context& context, const Arrays& in) {
  const LazyArray x(context, in[0]);
  const LazyArray rows = sum(apply(Operation::exp, x - max(x, {{1}})(Slice{}, NewAxis{})), {{1}});
  return {rows.evaluate().array.to_host(context)};
}

/// The products run as one batch, and the transform follows them with no wait in between.
Arrays chain_small_calls(Context& context, const Arrays& in) {
  const LazyArray matrices(context, in[0]);
  LazyArray total = lazy::matmul(matrices(0), matrices(1));
  for (int i = 2; i < matrices.shape()[0]; i += 2) {
    total = total + lazy::matmul(matrices(i), matrices(i + 1));
  }
  return {lazy::rfft(total).evaluate().array.to_host(context)};
}

Arrays assign_stencil(Context& context, const Arrays& in) {
  const LazyArray u(context, in[0]);
  u(Slice{1, -1}).assign(0.5 * (u(Slice{.stop = -2}) + u(Slice{.start = 2})));
  return {u.evaluate().array.to_host(context)};
}

Arrays scatter_in_reverse(Context& context, const Arrays& in) {
  const LazyArray x(context, in[0]);
  x.put(std::array{-1 - LazyArray::positions(context, x.shape())}, LazyArray(context, in[1]));
  return {x.evaluate().array.to_host(context)};
}

Call price_mixed_book(Inputs inputs) {
  std::vector<Option> options;
  for (int i = 0; i < 600; ++i) {
    using enum Contract;
    const Contract contract = i % 50 == 0   ? american
                              : i % 50 == 1 ? lookback_fixed
                              : i % 2       ? asian_arithmetic
                                            : european;
    options.push_back(
        {contract, OptionType::put, 100.0 + 7 * inputs.variant, 80 + 0.1 * i, 1 + 0.002 * i, 0.04, 0.01, 0.3});
    options.back().fixings = contract == asian_arithmetic && i % 4 == 1 ? 3 + i % 40 : blank;
  }
  return
      [book = book_from(inputs, options)](Context& context) { return on_host(context, {price(context, book).value}); };
}

Call imply_volatilities(Inputs inputs) {
  std::vector<Option> options;
  std::vector<double> quotes;
  for (int i = 0; i < 500; ++i) {
    options.push_back({Contract::european, OptionType::call, 100, 100 + 0.05 * i, 1, 0.02, 0, 0});
    quotes.push_back(6 + inputs.variant + 0.01 * i);
  }
  return [book = book_from(inputs, options), quoted = operand_of(inputs, Array::from(quotes))](Context& context) {
    return on_host(context, {implied_volatility(context, book, quoted).volatility});
  };
}

/// Heston's model, barriers, and the Greeks of each.
Call price_with_greeks(Inputs inputs) {
  std::vector<Option> options;
  for (int i = 0; i < 200; ++i) {
    Option option{Contract::european, OptionType::call, 100.0 + 7 * inputs.variant, 80 + 0.2 * i, 1, 0.04, 0.01, 0.3};
    if (i % 25 == 0) {
      option.contract = Contract::heston;
      option.mean_reversion = 1.5;
      option.long_run_volatility = 0.25;
      option.volatility_of_variance = 0.5;
      option.correlation = -0.6;
    } else if (i % 2 == 0) {
      option.contract = Contract::barrier_down_out;
      option.barrier = 70;
    }
    options.push_back(option);
  }
  return [book = book_from(inputs, options)](Context& context) {
    const Prices prices = price(context, book, {.greeks = GreekSet::five});
    const Greeks<Array>& greeks = prices.greeks;
    return on_host(context, {prices.value, greeks.delta, greeks.gamma, greeks.vega, greeks.theta, greeks.rho});
  };
}

std::function<Call(Inputs)> on_bank(bool with_everything, Integration integration, int sets = 3) {
  return [=](Inputs inputs) -> Call {
    CvaRun run =
        benchmark_bank({sets, with_everything, with_everything, static_cast<std::uint64_t>(inputs.variant + 1)});
    run.simulation.paths = with_everything || sets > 3 ? 128 : 512;
    run.simulation.times.resize(with_everything ? 4 : 8);
    // Each pillar's sensitivity takes further runs, and the campaign makes a thousand trials of this.
    for (auto& [currency, rates] : run.rates) {
      rates.curve = YieldCurve{std::vector<Time>{5.0}, {0.05}};
    }
    run.outputs = with_everything ? CvaOutputs{0.95, true, true} : CvaOutputs{};
    run.simulation.integration = integration;
    if (integration == Integration::continuous) {
      // Continuous integration runs to the last maturity, whatever the dates.
      for (Trade& trade : run.trades) {
        trade.maturity = run.simulation.times[2];
      }
    }
    return [run](Context& context) {
      const CvaResults results = cva(context, run);
      std::vector<double> adjustments;
      std::vector<double> sensitivities;
      std::vector<double> exposures;
      for (const SetResults& set : results.netting_sets) {
        adjustments.insert(adjustments.end(),
                           {set.cva.value, set.cva.error, set.dva.value, set.fva.value, set.eepe.value});
        std::ranges::transform(set.sensitivities, std::back_inserter(sensitivities), &Figure::value);
        for (const Exposure& at : results.exposure(set)) {
          exposures.insert(exposures.end(), {at.discounted_ee.value, at.discounted_ene.value, at.pfe.value});
        }
      }
      for (const TradeResults& trade : results.allocation) {
        adjustments.push_back(trade.cva.value);
      }
      return Arrays{Array::from(adjustments), Array::from(sensitivities), Array::from(exposures)};
    };
  };
}

std::function<Call(Inputs)> on_mersenne(MersenneTest test) {
  return [=](Inputs inputs) -> Call {
    return [=](Context& context) {
      const std::uint64_t res64 =
          test_mersenne(context, 216'091, {.test = test, .iterations = 100 + inputs.variant, .shift = 12'345})
              .status.res64;
      return Arrays{Array::from<double>({static_cast<double>(res64 >> 32), static_cast<double>(res64 & 0xffffffff)})};
    };
  };
}

Call launch_own_kernel(Inputs inputs) {
  return [=](Context& context) {
    const UserKernel kernel(context, "__global__ void add(double* x) { x[threadIdx.x] += threadIdx.x; }", "add");
    const Array x = Array::from<double>({1.0 + inputs.variant, 2, 3});
    kernel.launch(context, {.threads = {3, 1, 1}}, {x});
    return Arrays{x};
  };
}

std::vector<Workload> make_workloads() {
  using enum DType;
  using In = const Arrays&;
  const std::vector<Shape> line{{100'000}};
  const std::vector<Shape> two_lines{{100'000}, {100'000}};
  return {
      {"matmul",
       on_random(float64, {{200, 150}, {150, 180}},
                 [](Context& c, In x) -> Arrays { return {matmul(c, x[0], x[1]).array}; }),
       1e-9},
      {"matmul, float32",
       on_random(float32, {{70, 50}, {50, 60}},
                 [](Context& c, In x) -> Arrays { return {matmul(c, x[0], x[1]).array}; }),
       1e-2},
      {"matmul, float32 batch",
       on_random(float32, {{6, 70, 50}, {50, 60}},
                 [](Context& c, In x) -> Arrays { return {matmul(c, x[0], x[1]).array}; }),
       1e-2},
      {"matmul by moduli", on_random(float64, {{40, 128}, {128, 50}}, multiply_by_moduli), 1e-13},
      {"matmul by moduli, complex64", on_random(complex64, {{40, 64}, {64, 50}}, multiply_by_moduli), 1e-5},
      {"matmul by a vector",
       on_random(float64, {{2100}, {2100, 40}},
                 [](Context& c, In x) -> Arrays {
                   const Array matrix = x[1].to_device(c), vector = x[0].to_device(c);
                   return {matmul(c, matrix, matmul(c, vector, matrix).array).array};
                 }),
       1e-9},
      {"gemm on views", on_random(float64, {{120, 160}, {90, 80}, {120, 180}}, update_in_place), 1e-9},
      {"trsm", on_random(float64, {{150, 150}, {150, 60}}, solve), 1e-9},
      {"transpose",
       on_random(float64, {{300, 400}}, [](Context& c, In x) -> Arrays { return {transpose(c, x[0]).array}; })},
      {"fft", on_random(complex128, {{32, 1024}}, [](Context& c, In x) -> Arrays { return {ifft(c, x[0]).array}; }),
       1e-9},
      {"fft, one fused pass", on_random(complex128, {{64, 1000}}, fused(fft)), 1e-9},
      {"fft, two fused passes", on_random(complex128, {{2, 32768}}, fused(ifft)), 1e-9},
      {"fft, fused real passes on two axes", on_random(float32, {{3, 60, 256}}, fused(rfft, {{1, 2}})), 1e-2},
      {"fft, fused inverse real passes", on_random(complex128, {{2, 40, 129}}, fused(irfft, {{1, 2}})), 1e-9},
      {"fft, fused long real transform", on_random(float64, {{40'000}}, fused(rfft)), 1e-9},
      {"rfft, two axes",
       on_random(float64, {{90, 4, 100}}, [](Context& c, In x) -> Arrays { return {rfft(c, x[0], {{0, 2}}).array}; }),
       1e-9},
      {"rfft, float32",
       on_random(float32, {{8, 15'360}}, [](Context& c, In x) -> Arrays { return {rfft(c, x[0]).array}; }), 1e-2},
      {"irfft, two axes, float32",
       on_random(complex64, {{3, 60, 129}},
                 [](Context& c, In x) -> Arrays { return {irfft(c, x[0], {{1, 2}}).array}; }),
       1e-2},
      {"sparse product", on_sparse([](Context& c, const SparseMatrix& a, const Array& x) -> Arrays {
         return {matmul(c, a, x).array, matmul(c, a, x, Op::transpose).array};
       }),
       1e-9},
      {"sparse to CSC", on_sparse([](Context& c, const SparseMatrix& a, const Array& /*x*/) -> Arrays {
         const Compressed out = a.to_csc(c);
         return {out.offsets.to_host(c), out.indices.to_host(c), out.values.to_host(c)};
       }),
       1e-9},
      {"map", on_random(float64, line, [](Context& c, In x) -> Arrays { return {map(c, Function::exp, x[0]).array}; }),
       1e-12},
      {"lazy reductions", on_random(float64, {{40, 5000}}, sum_fused_rows), 1e-9},
      {"lazy reductions of short rows", on_random(float64, {{200, 500}}, sum_fused_rows), 1e-9},
      {"lazy calls", on_random(float64, {{12, 10, 10}}, chain_small_calls), 1e-9},
      {"lazy stencil", on_random(float64, {{300, 400}}, assign_stencil), 0},
      {"lazy scatter", on_random(float64, two_lines, scatter_in_reverse), 0},
      {"sum",
       on_random(float64, {{40, 5000}},
                 [](Context& c, In x) -> Arrays { return {sum(c, x[0]).array, sum(c, x[0], 1).array}; }),
       1e-9},
      {"dot and norm",
       on_random(float64, two_lines,
                 [](Context& c, In x) -> Arrays { return {dot(c, x[0], x[1]).array, norm(c, x[0]).array}; }),
       1e-9},
      {"argmax of a view",
       on_random(float64, {{300, 400}},
                 [](Context& c, In x) -> Arrays { return {argmax(c, turned(x[0].to_device(c)), 1).array.to_host(c)}; }),
       0},
      {"scan", on_random(float64, line, [](Context& c, In x) -> Arrays { return {scan(c, Scan::sum, x[0]).array}; }),
       1e-9},
      {"sort", on_random(float64, line, [](Context& c, In x) -> Arrays { return {sort(c, x[0]).array}; })},
      {"argsort", on_random(float32, {{2, 20'000}},
                            [](Context& c, In x) -> Arrays { return {argsort(c, x[0], {.axis = 1}).array}; })},
      {"sort of short lines",
       on_random(float32, {{300, 70}}, [](Context& c, In x) -> Arrays { return {sort(c, x[0], {.axis = 0}).array}; })},
      {"sort by key", on_random(float64, {{4, 20'000}, {4, 20'000}},
                                [](Context& c, In x) -> Arrays { return {sort_by_key(c, x[0], x[1]).values}; })},
      {"functor",
       on_random(float32, line, [](Context& c, In x) -> Arrays { return {functors::halves(c, x[0]).array}; }), 0,
       UsersCode::functor},
      {"monte carlo",
       [](Inputs inputs) -> Call {
         return [=](Context& c) {
           const Estimate found = functors::asian_call(c, {8192, static_cast<std::uint64_t>(inputs.variant), 4});
           return Arrays{Array::from<double>({found.mean, found.standard_error})};
         };
       },
       1e-9, UsersCode::functor},
      {"user kernel", launch_own_kernel, 0, UsersCode::kernel, {1, 3, 5}},
      {"price", price_mixed_book, 1e-5},
      {"price with Greeks", price_with_greeks, 1e-5},
      {"implied volatility", imply_volatilities, 1e-7},
      {"cva", on_bank(false, Integration::continuous), 1e-6},
      {"cva on the grid", on_bank(false, Integration::grid), 1e-6},
      {"cva on the grid, all outputs", on_bank(true, Integration::grid), 1e-6},
      // Hopper values this many sets on its tensor cores.
      {"cva of many sets", on_bank(false, Integration::grid, 64), 1e-6},
      {"mersenne prp", on_mersenne(MersenneTest::prp)},
      {"mersenne ll", on_mersenne(MersenneTest::ll)},
  };
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all = make_workloads();
  return all;
}

}  // namespace certa::testing
