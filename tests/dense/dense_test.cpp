#include <fmt/core.h>

#include <numeric>

#include "arrays/dense/check/tasks.hpp"
#include "arrays/dense/compute/compute.hpp"
#include "arrays/dense/front/level3.hpp"
#include "arrays/dense/front/operands.hpp"
#include "cuda/imitation.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

namespace dense = arrays::dense;
using ::testing::Each;
using ::testing::ElementsAre;

Values naive_product(const Values& a, const Values& b, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  Values c(rows * columns);
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    std::complex<long double> sum = 0;
    for (std::int64_t k = 0; k < depth; ++k) {
      sum += std::complex<long double>(a[i / columns * depth + k]) *
             std::complex<long double>(b[k * columns + i % columns]);
    }
    c[i] = std::complex<double>(sum);
  }
  return c;
}

/// A random matrix in one of four layouts: row-major, column-major, padded and reversed, or spread out.
Array random_matrix(Context& context, std::mt19937_64& random, DType dtype, std::int64_t rows, std::int64_t columns,
                    bool resident, Flavour flavour = Flavour::normal) {
  const Array host =
      random_array(random, dtype, {2 * (rows + 1) * (columns + 1) + static_cast<std::int64_t>(random() % 2)}, flavour);
  const Array memory = resident ? host.to_device(context) : host;
  const Shape strides = std::vector<Shape>{{columns, 1}, {1, rows}, {-columns - 1, 1}, {2 * columns, 2}}[random() % 4];
  char* const first =
      static_cast<char*>(memory.data()) + (strides[0] < 0 ? rows * (columns + 1) * item_size(dtype) : 0);
  return Array::borrow(first, dtype, {rows, columns}, strides, memory.device(), [memory] {});
}

class Dense : public OnEachDevice {
 protected:
  /// One of the nine routines, with random flags, layouts and scalars. Unless `is_well_scaled`, it takes extreme values
  /// too.
  Report random_call(Context& context, std::int64_t largest, bool resident, bool is_well_scaled) {
    const DType dtype = floating_types[random() % 4];
    const auto size = [&] { return static_cast<std::int64_t>(random() % (largest + 1)); };
    const std::int64_t m = size(), n = size(), k = size();
    const auto matrix = [&](std::int64_t rows, std::int64_t columns, Op op = Op::none) {
      const auto flavour =
          is_well_scaled ? Flavour::normal : static_cast<Flavour>(random() % static_cast<int>(Flavour::count));
      return random_matrix(context, random, dtype, op == Op::none ? rows : columns, op == Op::none ? columns : rows,
                           resident, flavour);
    };
    const auto scalar = [&] {
      return std::vector<Scalar>{
          0, 1, {-0.7, runtime::is_complex(dtype) ? 0.3 : 0}, 1e-9, 1e9}[random() % (is_well_scaled ? 3 : 5)];
    };
    const Scalar alpha = scalar(), beta = scalar();
    const auto op = static_cast<Op>(random() % 3), other = static_cast<Op>(random() % 3);
    const auto side = static_cast<Side>(random() % 2);
    const auto triangle = static_cast<Triangle>(random() % 2);
    const auto diagonal = static_cast<Diagonal>(random() % 2);
    const std::int64_t order = side == Side::left ? m : n;
    switch (random() % 9) {
      case 0: return gemm(context, op, other, alpha, matrix(m, k, op), matrix(k, n, other), beta, matrix(m, n));
      case 1: return symm(context, side, triangle, alpha, matrix(order, order), matrix(m, n), beta, matrix(m, n));
      case 2: return hemm(context, side, triangle, alpha, matrix(order, order), matrix(m, n), beta, matrix(m, n));
      case 3: return syrk(context, triangle, op, alpha, matrix(n, k, op), beta, matrix(n, n));
      case 4: return herk(context, triangle, op, alpha.real(), matrix(n, k, op), beta.real(), matrix(n, n));
      case 5: return syr2k(context, triangle, op, alpha, matrix(n, k, op), matrix(n, k, op), beta, matrix(n, n));
      case 6: return her2k(context, triangle, op, alpha, matrix(n, k, op), matrix(n, k, op), beta.real(), matrix(n, n));
      case 7: return trmm(context, side, triangle, op, diagonal, alpha, matrix(order, order), matrix(m, n));
      default:
        return dense::trsm_allowing_zeros(context, side, triangle, op, diagonal, alpha, matrix(order, order),
                                          matrix(m, n));
    }
  }

  Values values(const Array& array) { return values_of(context(), array); }
  Array filled(DType dtype, const Shape& shape, double value) {
    return array_of(dtype, shape, Values(std::accumulate(shape.begin(), shape.end(), 1L, std::multiplies()), value))
        .to_device(context());
  }

  std::mt19937_64 random{1};
};
CERTA_ON_EACH_DEVICE(Dense);

TEST_P(Dense, MatmulMatchesExtendedPrecisionOnAnyLayoutAndInTiles) {
  Context tight({.device = GetParam(), .memory_limit = 60'000});
  for (int trial = 0; trial < 32; ++trial) {
    const DType dtype = floating_types[trial % 4];
    Context& where = trial % 3 == 0 ? tight : context();
    const Array a = random_matrix(where, random, dtype, 67, 129, trial % 3 == 1);
    const Array b = random_matrix(where, random, dtype, 129, 31, false);
    const Result product = matmul(where, a, b);
    EXPECT_TRUE(near(values(product.array), naive_product(values(a), values(b), 67, 129, 31), dtype, 129));
    EXPECT_EQ(product.array.device(), a.device());
    EXPECT_EQ(product.report.outcome, Outcome::passed);
    EXPECT_EQ(product.report.method.find("tiles") != std::string::npos, GetParam().is_cuda() && trial % 3 == 0);
  }
}

TEST_P(Dense, LongWorkIsCutIntoLaunches) {
  const Array a = random_array(random, DType::float64, {3, 70, 50}), b = random_array(random, DType::float64, {50, 90}),
              c = Array::empty(DType::float64, {3, 70, 90});
  const Report report =
      dense::compute(context().executor(), "test",
                     {.batch = 3, .a = dense::matrix_of(a), .b = dense::matrix_of(b), .result = dense::matrix_of(c)},
                     {.max_tile_operations = 1e5});
  EXPECT_THAT(report.method, HasSubstr("in 24 tiles"));
  EXPECT_TRUE(near(values(c), naive_product(values(a), values(b), 210, 50, 90), DType::float64, 50));
}

TEST_P(Dense, VectorsAndBatchesFollowNumPy) {
  const Array matrix = array_of(DType::float64, {2, 2}, {1, 2, 3, 4}).to_device(context());
  const Array vector = array_of(DType::float64, {2}, {1, 10});
  EXPECT_THAT(values(matmul(context(), matrix, vector).array), ElementsAre(21, 43));
  EXPECT_THAT(values(matmul(context(), vector, matrix).array), ElementsAre(31, 42));
  EXPECT_THAT(matmul(context(), vector, vector).array.shape(), ElementsAre());
  const Result stack = matmul(context(), array_of(DType::float64, {2, 1, 1, 2}, {1, 2, 3, 4}).to_device(context()),
                              array_of(DType::float64, {3, 2, 1}, {1, 0, 0, 1, 1, 1}));
  EXPECT_THAT(stack.array.shape(), ElementsAre(2, 3, 1, 1));
  EXPECT_THAT(values(stack.array), ElementsAre(1, 2, 3, 3, 4, 7));
  const Result transposed =
      transpose(context(), array_of(DType::complex64, {2, 1, 2}, {{1, 1}, 2, 3, 4}).to_device(context()));
  EXPECT_THAT(transposed.array.shape(), ElementsAre(2, 2, 1));
  EXPECT_THAT(values(transpose(context(), matrix).array), ElementsAre(1, 3, 2, 4));
}

// The next five cases are ones that other libraries were reported to get wrong.

TEST_P(Dense, ALongVectorTakesOnePassOverTheMatrixInEitherLayout) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const auto& [rows, depth] :
         {std::pair<std::int64_t, std::int64_t>{301, 1111}, {3, 70'001}, {20'001, 5}, {1, 1'200'001}}) {
      const Array a = random_array(random, dtype, {rows, depth}).to_device(context());
      const Array x = random_array(random, dtype, {depth}).to_device(context());
      const Array by_columns = transpose(context(), a).array;
      const Values expected = naive_product(values(a), values(x), rows, depth, 1);
      for (const Result& y : {matmul(context(), a, x), matmul(context(), x, by_columns),
                              matmul(context(), x, runtime::view_of(a, {depth, rows}, {1, depth})),
                              matmul(context(), runtime::view_of(by_columns, {rows, depth}, {1, rows}),
                                     runtime::view_of(x, {depth, 1}))}) {
        EXPECT_TRUE(near(values(y.array), expected, dtype, std::sqrt(depth) + 5)) << rows;
        EXPECT_EQ(y.report.outcome, Outcome::passed);
        EXPECT_TRUE(!GetParam().is_cuda() || y.report.method == "certa's product with a vector");
      }
    }
  }
}

TEST_P(Dense, ASmallProductWithTheIdentityIsExact) {
  const Array small = array_of(DType::float32, {2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(values(matmul(context(), array_of(DType::float32, {2, 2}, {1, 0, 0, 1}), small).array),
              ElementsAre(1, 2, 3, 4));
}

TEST_P(Dense, AProductOfNoDepthIsZero) {
  EXPECT_THAT(
      values(matmul(context(), filled(DType::float32, {10, 1, 0}, 0), filled(DType::float32, {10, 0, 43200}, 0)).array),
      Each(0.0));
  const Array old = filled(DType::float32, {1, 43200}, NAN);
  gemm(context(), Op::none, Op::none, 1, filled(DType::float32, {1, 0}, 0), filled(DType::float32, {0, 43200}, 0), 0,
       old);
  EXPECT_THAT(values(old), Each(0.0));
}

TEST_P(Dense, AVeryTallProductIsComplete) {
  const Values tall =
      values(matmul(context(), filled(DType::float32, {(1 << 21) + 1, 2}, 1), filled(DType::float32, {2, 2}, 1)).array);
  EXPECT_EQ(std::count(tall.begin(), tall.end(), 2.0), (1 << 22) + 2);
}

TEST_P(Dense, AnOutputMayBeItsOwnInput) {
  const Array ones = filled(DType::float64, {999, 999}, 1);
  gemm(context(), Op::none, Op::none, 1, ones, ones, 0, ones);
  EXPECT_TRUE(values(ones) == Values(999 * 999, 999));
}

TEST_P(Dense, Float32KeepsAllItsBits) {
  Values identity(512 * 512);
  for (int i = 0; i < 512; ++i) {
    identity[i * 513] = 1;
  }
  const Array fine = filled(DType::float32, {512, 512}, 1 + 0x1p-20);
  EXPECT_TRUE(values(matmul(context(), array_of(DType::float32, {512, 512}, identity), fine).array) == values(fine));
}

TEST_P(Dense, Tf32IsUsedOnlyOnRequestAndThenPasses) {
  const Array a = random_array(random, DType::float32, {512, 512});
  const Result rough = matmul(context(), a, a, {.allow_tf32 = true});
  EXPECT_EQ(rough.report.outcome, Outcome::passed);
  EXPECT_EQ(static_cast<bool>(near(values(rough.array), values(matmul(context(), a, a).array), DType::float32, 100)),
            !GetParam().is_cuda() || (cuda::compute_capability(0) < 80 && !cuda::is_imitating()));
}

TEST_P(Dense, EveryRoutinePassesOnRandomInputsEvenInTiles) {
  Context tight({.device = GetParam(), .memory_limit = 150'000});
  for (int trial = 0; trial < 400; ++trial) {
    const Report report = random_call(trial % 3 == 0 ? tight : context(), 48, trial % 3 == 1, true);
    EXPECT_TRUE(report.outcome == Outcome::passed || report.operation == "trsm") << trial;
    EXPECT_EQ(report.retries, 0) << trial;
  }
}

TEST_P(Dense, RaisesNoFalseAlarm) {
  int passed = 0;
  const int trials = is_thorough() ? 100'000 : 3000;
  for (int trial = 0; trial < trials; ++trial) {
    random.seed(trial);
    try {
      const Report report = random_call(context(), trial % 50 == 0 ? 150 : 9, false, false);
      EXPECT_EQ(report.retries, 0) << trial << ": " << report.warnings[0];
      passed += report.outcome == Outcome::passed ? 1 : 0;
    } catch (const Error& error) {
      ADD_FAILURE() << trial << ": " << error.message();
    }
  }
  EXPECT_GT(passed, trials / 2);
}

/// A library may scale either operand by alpha first, which here overflows or underflows.
TEST_P(Dense, ScalingAnOperandOutOfRangeIsNoFalseAlarm) {
  for (const auto& [alpha, a, b] :
       {std::array{1e9, 1e307, 1e-310}, {1e9, 1e-310, 1e307}, {1e-9, 1e-310, 1e307}, {1e-9, 1e307, 1e-310}}) {
    for (const Op op : {Op::none, Op::transpose}) {
      const Array c = filled(DType::float64, {6, 6}, 0);
      EXPECT_EQ(
          gemm(context(), op, op, alpha, filled(DType::float64, {6, 6}, a), filled(DType::float64, {6, 6}, b), 0, c)
              .retries,
          0);
    }
  }
}

using DenseOnGpu = Dense;
CERTA_ON_DEVICES(DenseOnGpu, Device::cuda());

TEST_P(DenseOnGpu, SeesACopyOfAnOperandThatChangedAfterItArrived) {
  const Array a = random_array(random, DType::float64, {40, 40});
  const Array c = Array::empty(DType::float64, {40, 40});
  const dense::Problem problem{.dtype = a.dtype(),
                               .resident = false,
                               .a = dense::matrix_of(a),
                               .b = dense::matrix_of(a),
                               .result = dense::matrix_of(c)};
  const dense::Library spoil_operand = [](const runtime::Queue& queue, const dense::BlasCall& call) {
    queue.zero(call.a.data, sizeof(double));
    dense::call_vendor(queue, call);
  };
  EXPECT_EQ(error_of([&] { dense::compute(context().executor(), "test", problem, {.library = spoil_operand}); }).code(),
            ErrorCode::check_failed);
}

TEST_P(Dense, ABrokenLibraryIsAlwaysCaught) {
  const std::int64_t largest = is_thorough() && GetParam().is_cuda() ? 8192 : 500;
  for (const std::int64_t n : {std::int64_t{2}, std::int64_t{33}, largest}) {
    for (const DType dtype : n == largest ? std::vector{DType::float32, DType::float64}
                                          : std::vector(floating_types.begin(), floating_types.end())) {
      const Array a = random_array(random, dtype, {n, n}).to_device(context()),
                  b = random_array(random, dtype, {n, n}).to_device(context());
      const Array c = Array::empty(context(), dtype, {n, n});
      const dense::Problem problem{.dtype = dtype,
                                   .resident = GetParam().is_cuda(),
                                   .a = dense::matrix_of(a),
                                   .b = dense::matrix_of(b),
                                   .result = dense::matrix_of(c)};
      EXPECT_EQ(dense::compute(context().executor(), "test", problem).outcome, Outcome::passed);
      for (int kind = 0; kind < static_cast<int>(Sabotage::count); ++kind) {
        int failures_left = 0;
        const dense::Library broken = [&](const runtime::Queue& queue, const dense::BlasCall& call) {
          const auto compute = [&] { dense::call_vendor(queue, call); };
          if (failures_left-- > 0) {
            sabotage(context(), static_cast<Sabotage>(kind), c, compute);
          } else {
            compute();
          }
        };
        // On a card with little float64, the larger products would otherwise not call the library.
        const dense::ComputeOptions options{.library = broken, .modular_use = dense::modular::Use::never};
        failures_left = 2;
        EXPECT_EQ(error_of([&] { dense::compute(context().executor(), "test", problem, options); }).code(),
                  ErrorCode::check_failed)
            << n << ' ' << kind;
        failures_left = 1;
        EXPECT_EQ(dense::compute(context().executor(), "test", problem, options).retries, 1) << n << ' ' << kind;
      }
    }
  }
}

TEST_P(Dense, AWrongSolveIsRedoneBySubstitution) {
  const Array a = array_of(DType::complex128, {2, 2}, {{0, 2}, NAN, 1, 4}),
              b = array_of(DType::complex128, {2, 1}, {{0, 2}, 9}), x = Array::empty(DType::complex128, {2, 1});
  dense::Problem problem{.routine = dense::Routine::trsm,
                         .dtype = DType::complex128,
                         .a = dense::matrix_of(a),
                         .b = dense::matrix_of(b),
                         .result = dense::matrix_of(x)};
  problem.a.structure = dense::Structure::triangular;
  problem.a.lower = true;
  const auto does_nothing = [](const runtime::Queue&, const dense::BlasCall&) {};
  EXPECT_THAT(dense::compute(context().executor(), "test", problem, {.library = does_nothing}).warnings,
              ElementsAre(HasSubstr("substitution")));
  EXPECT_THAT(values(x), ElementsAre(1, 2));
}

TEST_P(Dense, ASolutionThatAFaultMadeInfiniteIsNotPassedOn) {
  const Array a = array_of(DType::float64, {1, 1}, Values(1, 1)), b = array_of(DType::float64, {1, 1}, Values(1, 3)),
              x = Array::empty(DType::float64, {1, 1});
  dense::Problem problem{.routine = dense::Routine::trsm,
                         .dtype = DType::float64,
                         .a = dense::matrix_of(a),
                         .b = dense::matrix_of(b),
                         .result = dense::matrix_of(x)};
  problem.a.structure = dense::Structure::triangular;
  int calls = 0;
  const auto overflows_once = [&](const runtime::Queue& queue, const dense::BlasCall& call) {
    const double answer = calls++ == 0 ? HUGE_VAL : 3;
    queue.upload(call.c.data, &answer, sizeof(answer));
    queue.wait();
  };
  EXPECT_EQ(dense::compute(context().executor(), "test", problem, {.library = overflows_once}).outcome,
            Outcome::passed);
  EXPECT_THAT(values(x), ElementsAre(3));
}

TEST_P(Dense, BadOperandsAreExplainedAndTheOutputIsUntouched) {
  const auto ones = [&](std::int64_t rows, std::int64_t columns) { return filled(DType::float64, {rows, columns}, 1); };
  const Error mismatch = error_of([&] { matmul(context(), ones(2, 3), ones(4, 3)); });
  EXPECT_THAT(mismatch.message(), HasSubstr("a has shape (2, 3) and b has shape (4, 3)"));
  EXPECT_EQ(mismatch.remedy(), "They would fit after transposing b.");
  EXPECT_EQ(error_of([&] { matmul(context(), ones(2, 3), ones(5, 2)); }).remedy(),
            "They would fit after swapping a and b.");
  EXPECT_THAT(error_of([&] { matmul(context(), ones(2, 2), filled(DType::float32, {2, 2}, 1)); }).message(),
              HasSubstr("matmul: a holds float64 but b holds float32"));
  const Array b = ones(2, 2);
  EXPECT_THAT(error_of([&] {
                trsm(context(), Side::left, Triangle::lower, Op::none, Diagonal::stored, 1,
                     array_of(DType::float64, {2, 2}, {1, 0, 1, 0}), b);
              }).message(),
              HasSubstr("entry (1, 1) of a is 0"));
  EXPECT_THAT(values(b), Each(1.0));
}

TEST_P(Dense, AnErrorNamesTheRoutineAndTheOperand) {
  const Array square = filled(DType::float64, {2, 2}, 1);
  const Array vector = filled(DType::float64, {2}, 1);
  const Array wide = filled(DType::float64, {2, 3}, 1);
  EXPECT_EQ(error_of([&] { gemm(context(), Op::none, Op::none, 1, square, vector, 0, square); }).message(),
            "gemm: b has shape (2,), but it must be a matrix");
  EXPECT_EQ(error_of([&] { syrk(context(), Triangle::lower, Op::none, 1, square, {0, 1}, square); }).message(),
            "syrk: beta is complex, but the matrices hold float64");
  EXPECT_EQ(error_of([&] { symm(context(), Side::left, Triangle::lower, 1, wide, square, 0, square); }).message(),
            "symm: a has shape (2, 3), but it must be square");
  EXPECT_EQ(error_of([&] { transpose(context(), vector); }).message(),
            "transpose: a has shape (2,), which has too few dimensions");
}

TEST_P(Dense, AnInconclusiveCheckGivesItsCause) {
  const auto warnings_for = [&](DType dtype, const Shape& shape, double value) {
    const Array a = filled(dtype, shape, value);
    const Report report = matmul(context(), a, a).report;
    EXPECT_EQ(report.outcome, Outcome::inconclusive);
    return report.warnings;
  };
  for (const DType dtype : floating_types) {
    const double huge = runtime::real_type(dtype) == DType::float32 ? 1e38 : 1e308;
    EXPECT_THAT(warnings_for(dtype, {40, 40}, NAN), ElementsAre(HasSubstr("NaN or infinity")));
    EXPECT_THAT(warnings_for(dtype, {40, 40}, huge), ElementsAre(HasSubstr("overflowed")));
  }
  const Array ones = Array::from(std::vector<float>(1 << 24, 1)).to_device(context());
  EXPECT_THAT(
      matmul(context(), runtime::view_of(ones, {2, 1 << 23}), runtime::view_of(ones, {1 << 23, 2})).report.warnings,
      ElementsAre(HasSubstr("rounding errors")));

  // The triangle that is not read is no input.
  const Array lower = array_of(DType::float64, {2, 2}, {1e308, NAN, 1e308, 1e308});
  const Array b = filled(DType::float64, {2, 2}, 1e308);
  EXPECT_THAT(trmm(context(), Side::left, Triangle::lower, Op::none, Diagonal::stored, 1, lower, b).warnings,
              ElementsAre(HasSubstr("overflowed")));
}

TEST_P(Dense, ACancellationAfterTheLastTileLeavesTheOutputWhole) {
  Context cancelled({.device = GetParam(), .on_progress = [&](const Progress&) { cancelled.cancel(); }});
  const Array a = array_of(DType::float64, {1, 1}, Values(1, 3));
  const Array c = array_of(DType::float64, {1, 1}, Values(1, 0));
  gemm(cancelled, Op::none, Op::none, 1, a, a, 0, c);
  EXPECT_THAT(values(c), ElementsAre(9));
  EXPECT_EQ(error_of([&] { gemm(cancelled, Op::none, Op::none, 2, a, a, 0, c); }).code(), ErrorCode::cancelled);
  EXPECT_THAT(values(c), ElementsAre(9));
}

TEST(DenseOnCpu, NeighboursThatTradePlacesCannotCancelInTheCheck) {
  std::vector<dense::VectorEntry<double>> r(100'000);
  const dense::DrawVector<double> draw{.r = r.data(), .vector_stride = 0, .seed = 1};
  draw(0);
  for (std::int64_t j = 1; j < std::ssize(r); ++j) {
    draw(j);
    ASSERT_GE(std::fabs(r[j].value - r[j - 1].value), 0.2);
    ASSERT_TRUE(r[j].size >= 1 && r[j].size <= 2);
  }
}

// These two errors are small enough to cancel for about one random vector in ten.
TEST(DenseOnCpu, AFloat32ProductIsCheckedWithTwoVectors) {
  Context context(Device::cpu());
  std::mt19937_64 random(4);
  const Array a = random_array(random, DType::float32, {64, 64});
  const Array c = Array::empty(DType::float32, {64, 64});
  const dense::Problem problem{
      .dtype = DType::float32, .a = dense::matrix_of(a), .b = dense::matrix_of(a), .result = dense::matrix_of(c)};
  int misses = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    bool is_first_attempt = true;
    const dense::Library broken = [&](const runtime::Queue& queue, const dense::BlasCall& call) {
      dense::call_vendor(queue, call);
      if (std::exchange(is_first_attempt, false)) {
        static_cast<float*>(call.c.data)[0] += 0.02F;
        static_cast<float*>(call.c.data)[2] += 0.02F;
      }
    };
    misses += dense::compute(context.executor(), "test", problem, {.library = broken}).retries == 0 ? 1 : 0;
  }
  EXPECT_LT(misses, 80);
}

TEST(DenseOnCpu, ALongProductIsCancelledPartWayThroughItsDepth) {
  constexpr std::int64_t order = 512;
  constexpr std::int64_t depth = 8192;
  std::vector<double> ones(order * depth, 1);
  std::vector<double> c(order * order);
  Context context({.device = Device::cpu(), .threads = 1, .should_cancel = [&] { return c[0] > 0; }});
  const runtime::Queue queue(context.executor(), Device::cpu(), "test");
  const dense::BlasCall call{.routine = dense::Routine::gemm,
                             .dtype = DType::float64,
                             .m = order,
                             .n = order,
                             .k = depth,
                             .alpha = {1, 0},
                             .a = {.data = ones.data(), .leading_dimension = order},
                             .b = {.data = ones.data(), .leading_dimension = depth},
                             .c = {.data = c.data(), .leading_dimension = order}};
  EXPECT_EQ(error_of([&] { dense::call_vendor(queue, call); }).code(), ErrorCode::cancelled);
  EXPECT_LE(c[0], depth / 2);
}

TEST(DenseOnCpu, SlicesOfTheDepthAddUpForEveryTransposition) {
  Context context({.device = Device::cpu(), .threads = 1});
  constexpr std::int64_t order = 512;
  constexpr std::int64_t depth = 6400;
  std::mt19937_64 random(1);
  const Array wide = random_array(random, DType::float64, {order, depth});
  const Array tall = runtime::view_of(wide, {depth, order});
  const Array c = random_array(random, DType::float64, {order, order});
  EXPECT_EQ(gemm(context, Op::none, Op::none, 2, wide, tall, 3, c).outcome, Outcome::passed);
  EXPECT_EQ(gemm(context, Op::transpose, Op::transpose, 2, tall, wide, 3, c).outcome, Outcome::passed);
}

/// The testers come from Debian's libblas-test, and take our symbols ahead of the system's.
TEST_P(Dense, NetlibsTestersPassAgainstLibcertaBlas) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the testers are not built with the sanitizers";
#endif
  const std::string netlib = fixture("netlib").string();
  for (const std::string type : {"s", "d", "c", "z"}) {
    const Sandbox box;
    const std::string tester =
        fmt::format("LD_PRELOAD='{0}' LD_LIBRARY_PATH='{1}':$LD_LIBRARY_PATH CERTA_DEVICE={2} '{1}'/x",
                    fixture("../lib/libcerta_blas.so").string(), netlib, to_string(GetParam()));
    const Ran fortran = box.run(fmt::format("{0}blat3{1} <'{2}'/{1}blat3.in && cat *.out", tester, type, netlib));
    const Ran c = box.run(fmt::format("{0}{1}cblat3 <'{2}'/{1}in3", tester, type, netlib));
    const int routines = type == "s" || type == "d" ? 6 : 9;
    for (const auto& [ran, expected] : {std::pair(fortran, 2 * routines), std::pair(c, 3 * routines)}) {
      int passes = 0;
      for (std::size_t at = ran.out.find("PASSED"); at != std::string::npos; at = ran.out.find("PASSED", at + 1)) {
        ++passes;
      }
      EXPECT_EQ(passes, expected) << ran.out;
      EXPECT_EQ(ran.err, "");
    }
  }
}

}  // namespace
}  // namespace certa::testing
