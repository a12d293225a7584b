#include <numbers>

#include "arrays/fft/backend.hpp"
#include "arrays/fft/check/check.hpp"
#include "arrays/fft/transform.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using ::testing::ElementsAre;

/// The definition, one axis at a time, with the kernel exp(2 pi i step j k / n).
Values naive_transform(Values values, const Shape& shape, const std::vector<int>& axes, int step) {
  for (const int axis : axes) {
    const std::int64_t length = shape[axis];
    const std::int64_t stride = Array::empty(DType::uint8, shape).strides()[axis];
    const Values before = values;
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      const std::int64_t k = i / stride % length;
      std::complex<long double> sum = 0;
      for (std::int64_t j = 0; j < length; ++j) {
        sum += std::complex<long double>(before[i + (j - k) * stride]) *
               std::polar(1.0L, 2 * std::numbers::pi_v<long double> * (step * j * k % length) / length);
      }
      values[i] = std::complex<double>(sum);
    }
  }
  return values;
}

Values scaled(Values values, double factor) {
  for (std::complex<double>& value : values) {
    value *= factor;
  }
  return values;
}

class Fourier : public OnEachDevice {
 protected:
  Values values(const Array& array) { return values_of(context(), array); }
  std::mt19937_64 random{1};
};
CERTA_ON_EACH_DEVICE(Fourier);

TEST_P(Fourier, MatchesTheDefinitionAlongAnyAxes) {
  const std::vector<std::pair<Shape, std::vector<int>>> cases{{{1}, {0}},
                                                              {{10}, {0}},
                                                              {{3, 131}, {1}},
                                                              {{7, 4}, {0}},
                                                              {{6, 5}, {0, 1}},
                                                              {{2, 3, 4, 5}, {3, 0, 2}},
                                                              {{4, 1, 3}, {0, 2, 1}}};
  for (const auto& [shape, axes] : cases) {
    for (const DType dtype : floating_types) {
      SCOPED_TRACE(to_string(shape) + std::string(name(dtype)));
      const Array host = random_array(random, dtype, shape);
      const Array x = random() % 2 == 0 ? host : host.to_device(context());
      double size = 1;
      for (const int axis : axes) {
        size *= static_cast<double>(shape[axis]);
      }
      const Result forward = fft(context(), x, {.axes = axes});
      EXPECT_EQ(forward.report.outcome, Outcome::passed);
      EXPECT_TRUE(near(values(forward.array), naive_transform(values(x), shape, axes, -1), dtype, 30));
      EXPECT_TRUE(near(values(ifft(context(), x, {.axes = axes}).array),
                       scaled(naive_transform(values(x), shape, axes, 1), 1 / size), dtype, 30));
      if (!runtime::is_complex(dtype)) {
        const Array half = rfft(context(), x, {.axes = axes, .norm = FftNorm::ortho}).array;
        EXPECT_EQ(half.shape()[axes.back()], shape[axes.back()] / 2 + 1);
        EXPECT_TRUE(near(
            values(half),
            scaled(values(runtime::view_of(forward.array, half.shape(), forward.array.strides())), 1 / std::sqrt(size)),
            dtype, 30));
        EXPECT_TRUE(near(
            values(irfft(context(), half, {.axes = axes, .norm = FftNorm::ortho, .length = shape[axes.back()]}).array),
            values(x), dtype, 30));
      }
    }
  }
}

TEST_P(Fourier, LargeMembersMatchTheDefinitionAtSomeFrequencies) {
  for (const Shape& shape : {Shape{2, 1, 1, 1 << 15},
                             {1, 1, 1, 33'750},
                             {1, 1, 1, 59'049},
                             {1, 1, 1, 32'771},
                             {2, 1, 130, 257},
                             {1, 35, 33, 30}}) {
    const std::int64_t size = shape[1] * shape[2] * shape[3];
    const Array x = random_array(random, shape[0] == 1 ? DType::float64 : DType::float32, shape);
    const Values input = values(x);
    // Two frequencies in the first row of the last member, and two in its last row.
    const std::vector<std::int64_t> places{0, shape[3] / 2, size - shape[3] + 1, size - shape[3] + shape[3] / 3};
    Values expected;
    for (const std::int64_t k : places) {
      std::complex<long double> sum = 0;
      for (std::int64_t j = 0; j < size; ++j) {
        long double turns = 0;
        std::int64_t stride = 1;
        for (int axis = 3; axis > 0; --axis) {
          turns += static_cast<long double>(j / stride * (k / stride) % shape[axis]) / shape[axis];
          stride *= shape[axis];
        }
        sum += std::polar<long double>(1, -2 * std::numbers::pi_v<long double> * turns) *
               static_cast<long double>(input[x.size() - size + j].real());
      }
      expected.emplace_back(sum);
    }
    const auto at_places = [&](const Array& spectrum) {
      const Values all = values(spectrum);
      Values found;
      for (const std::int64_t k : places) {
        found.push_back(all[(x.size() - size + k) / shape[3] * spectrum.shape()[3] + k % shape[3]]);
      }
      return found;
    };
    SCOPED_TRACE(to_string(shape));
    on_each_instruction_set([&] {
      const FftOptions options{.axes = {1, 2, 3}, .length = shape[3]};
      const Array whole = fft(context(), x, options).array;
      const Array half = rfft(context(), x, options).array;
      EXPECT_TRUE(near(at_places(whole), expected, x.dtype(), 30));
      EXPECT_TRUE(near(at_places(half), expected, x.dtype(), 30));
      EXPECT_TRUE(near(values(ifft(context(), whole, options).array), input, x.dtype(), 30));
      EXPECT_TRUE(near(values(irfft(context(), half, options).array), input, x.dtype(), 30));
    });
  }
}

TEST_P(Fourier, FollowsMathematicaOnRequest) {
  const Array x = array_of(DType::float64, {4}, {1, 2, 3, 4}).to_device(context());
  EXPECT_TRUE(near(values(fft(context(), x, {.parameters = FourierParameters{}}).array), {5, {-1, -1}, -1, {-1, 1}},
                   DType::float64, 4));
  EXPECT_TRUE(
      near(values(fft(context(), x, {.parameters = {{1, -1}}}).array), {10, {-2, 2}, -2, {-2, -2}}, DType::float64, 4));
  const Array y = random_array(random, DType::complex128, {4, 10}).to_device(context());
  const FftOptions options{.axes = {0, 1}, .parameters = {{-1, 3}}};
  const Array spectrum = fft(context(), y, options).array;
  EXPECT_TRUE(
      near(values(spectrum), scaled(naive_transform(values(y), {4, 10}, {0, 1}, 3), 1.0 / 40), DType::float64, 30));
  EXPECT_TRUE(near(values(ifft(context(), spectrum, options).array), values(y), DType::float64, 30));
  EXPECT_THAT(error_of([&] { ifft(context(), x, {.parameters = {{0, 2}}}); }).message(), HasSubstr("no inverse"));
}

// The next three cases are ones that other libraries were reported to get wrong.

TEST_P(Fourier, AnInverseRealTransformLeavesItsInputAlone) {
  const Array spectrum = array_of(DType::complex128, {2, 2}, {6, -2, -4, 0}).to_device(context());
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(values(irfft(context(), spectrum, {.axes = {0, 1}}).array), ElementsAre(0, 1, 2, 3));
  }
  EXPECT_THAT(values(spectrum), ElementsAre(6, -2, -4, 0));
}

TEST_P(Fourier, AnImaginaryMeanIsDropped) {
  Values bins(4097);
  bins[0] = {1, 100};
  EXPECT_TRUE(near(values(irfft(context(), array_of(DType::complex64, {4097}, bins), {.norm = FftNorm::forward}).array),
                   Values(8192, 1), DType::float32, 4));
}

TEST_P(Fourier, ReversedAndMisalignedViewsAreTransformed) {
  Values spike(31);
  spike[15] = 1;
  spike[3] = 2;
  const Array memory = array_of(DType::float64, {31}, spike).to_device(context());
  const Array reversed =
      Array::borrow(static_cast<double*>(memory.data()) + 30, DType::float64, {31}, {-1}, memory.device());
  EXPECT_TRUE(near(values(fft(context(), reversed).array),
                   naive_transform({spike.rbegin(), spike.rend()}, {31}, {0}, -1), DType::float64, 30));
  const Array odd_start =
      Array::borrow(static_cast<double*>(memory.data()) + 1, DType::float64, {30}, {}, memory.device());
  EXPECT_EQ(rfft(context(), odd_start).report.outcome, Outcome::passed);
}

TEST_P(Fourier, OneMemberOfARealBatchNeverCorruptsAnother) {
  for (const std::int64_t length : {15, 31, 301}) {
    Values x = values(random_array(random, DType::float64, {2, length}));
    const Values expected = naive_transform({x.begin() + length, x.end()}, {length}, {0}, -1);
    x[3] = NAN;
    const Result both = rfft(context(), array_of(DType::float64, {2, length}, x));
    const Values found = values(both.array);
    EXPECT_EQ(both.report.outcome, Outcome::inconclusive);
    EXPECT_TRUE(near({found.begin() + length / 2 + 1, found.end()},
                     {expected.begin(), expected.begin() + length / 2 + 1}, DType::float64, 30));
    const Values back = values(irfft(context(), both.array, {.length = length}).array);
    EXPECT_TRUE(near({back.begin() + length, back.end()}, {x.begin() + length, x.end()}, DType::float64, 60));
  }
}

TEST_P(Fourier, ABatchLargerThanTheMemoryLimitIsTiled) {
  Context tight({.device = GetParam(), .memory_limit = 200'000});
  const Array x = random_array(random, DType::complex128, {101, 1000});
  const Result tiled = fft(tight, x);
  EXPECT_TRUE(near(values(tiled.array), values(fft(context(), x).array), DType::float64, 30));
  EXPECT_EQ(tiled.report.method.find("tiles") != std::string::npos, GetParam().is_cuda());
}

TEST_P(Fourier, RaisesNoFalseAlarm) {
  // Each shape takes many inputs in turn, since a GPU's plans are slow to make.
  const int trials = is_thorough() ? 100'000 : 3000;
  int passed = 0;
  for (int trial = 0; trial < trials; ++trial) {
    random.seed(trial / (trials / 50));
    const DType dtype = floating_types[random() % 4];
    const std::int64_t longest = random() % 4 == 0 ? 3000 : 20;
    const Shape shape{static_cast<std::int64_t>(random() % 3), 1 + static_cast<std::int64_t>(random() % 4),
                      1 + static_cast<std::int64_t>(random() % longest)};
    const FftOptions options{.axes = random() % 2 == 0 ? std::vector{2} : std::vector{1, 2},
                             .norm = static_cast<FftNorm>(trial % 3),
                             .length = 2 * shape[2] - 1};
    random.seed(trial);
    const Array x =
        random_array(random, dtype, shape, static_cast<Flavour>(random() % static_cast<int>(Flavour::count)));
    try {
      const Report report =
          std::array{fft, ifft, irfft, runtime::is_complex(dtype) ? fft : rfft}[random() % 4](context(), x, options)
              .report;
      EXPECT_EQ(report.retries, 0) << trial << ": " << report.warnings[0];
      passed += report.outcome == Outcome::passed ? 1 : 0;
    } catch (const Error& error) {
      ADD_FAILURE() << trial << ": " << error.message();
    }
  }
  EXPECT_GT(passed, trials / 2);
}

// On the CPU, members of 2^15 entries or more are cut into shorter transforms.
TEST_P(Fourier, RaisesNoFalseAlarmOnLargeMembers) {
  const std::vector<Shape> shapes{{1, 1 << 15}, {1, 33'750}, {1, 59'049}, {130, 257}};
  for (int trial = 0; trial < (is_thorough() ? 4096 : 64); ++trial) {
    const Shape& shape = shapes[random() % shapes.size()];
    const DType dtype = floating_types[trial / 8 % 4];
    const Array x = random_array(random, dtype, shape, static_cast<Flavour>(trial % static_cast<int>(Flavour::count)));
    const FftOptions options{.axes = {0, 1}, .norm = static_cast<FftNorm>(trial % 3)};
    const auto transform = std::array{fft, ifft, irfft, runtime::is_complex(dtype) ? fft : rfft}[random() % 4];
    EXPECT_EQ(transform(context(), x, options).report.retries, 0) << trial;
  }
}

TEST_P(Fourier, ABrokenRealTransformIsCaught) {
  for (const arrays::fft::Kind kind : {arrays::fft::Kind::real_to_complex, arrays::fft::Kind::complex_to_real}) {
    for (const std::int64_t length : {9, 8200}) {
      const bool inverse = kind == arrays::fft::Kind::complex_to_real;
      const Array reals = random_array(random, DType::float64, {3, length}).to_device(context());
      const Array half = random_array(random, DType::complex128, {3, length / 2 + 1}).to_device(context());
      Array y = inverse ? reals : half;
      const arrays::fft::Batch batch{.kind = kind,
                                     .is_single = false,
                                     .sign = inverse ? 1 : -1,
                                     .lengths = {1, 3, length},
                                     .members = 1,
                                     .scale = 1};
      const auto broken = [&](const runtime::Queue& queue, const arrays::fft::Batch& call) {
        sabotage(context(), Sabotage::one_entry, y, [&] { arrays::fft::call_vendor(queue, call); });
      };
      EXPECT_EQ(
          error_of([&] { arrays::fft::transform(context(), "test", batch, inverse ? half : reals, y, broken); }).code(),
          ErrorCode::check_failed);
    }
  }
}

using FourierOnGpu = Fourier;
CERTA_ON_DEVICES(FourierOnGpu, Device::cuda());

TEST_P(FourierOnGpu, SeesACopyOfTheInputThatChangedAfterItArrived) {
  const Array x = random_array(random, DType::complex128, {4096});
  Array y = Array::empty(DType::complex128, {4096});
  const arrays::fft::Batch batch{.kind = arrays::fft::Kind::complex_to_complex,
                                 .is_single = false,
                                 .sign = -1,
                                 .lengths = {1, 1, 4096},
                                 .members = 1,
                                 .scale = 1};
  const auto spoil_input = [](const runtime::Queue& queue, const arrays::fft::Batch& call) {
    queue.zero(const_cast<void*>(call.input), sizeof(double));
    arrays::fft::call_vendor(queue, call);
  };
  EXPECT_EQ(error_of([&] { arrays::fft::transform(context(), "test", batch, x, y, spoil_input); }).code(),
            ErrorCode::check_failed);
}

TEST_P(Fourier, AnErrorWithinTheBoundOfFloat32IsFoundByRepeatingTheTransform) {
  // An impulse has a spectrum of ones, and the check's bound is then about 7e-4.
  constexpr std::int64_t length = 1024;
  Values impulse(length);
  impulse[0] = 1;
  const Array x = array_of(DType::complex64, {length}, impulse).to_device(context());
  Array y = Array::empty(context(), DType::complex64, {length});
  const arrays::fft::Batch batch{.kind = arrays::fft::Kind::complex_to_complex,
                                 .is_single = true,
                                 .sign = -1,
                                 .lengths = {1, 1, length},
                                 .members = 1,
                                 .scale = 1};
  int calls = 0;
  const auto errs_once = [&](const runtime::Queue& queue, const arrays::fft::Batch& slice) {
    arrays::fft::backend_for(queue).compute(queue, slice);
    if (const float wrong = 1.0002F; calls++ == 0) {
      queue.upload(slice.output, &wrong, sizeof(wrong));
    }
  };
  EXPECT_EQ(arrays::fft::transform(context(), "test", batch, x, y, errs_once).retries, 1);
  EXPECT_TRUE(near(values(y), Values(length, 1), DType::complex64, 4));
}

TEST_P(Fourier, ABrokenLibraryIsAlwaysCaught) {
  for (const std::int64_t side : {3, 32, is_thorough() ? 4096 : 256}) {
    for (const DType dtype : {DType::complex64, DType::complex128}) {
      const Array x = random_array(random, dtype, {side, side}).to_device(context());
      Array y = Array::empty(context(), dtype, {side, side});
      const arrays::fft::Batch batch{.kind = arrays::fft::Kind::complex_to_complex,
                                     .is_single = dtype == DType::complex64,
                                     .sign = -1,
                                     .lengths = {1, 1, side * side},
                                     .members = 1,
                                     .scale = 1};
      const auto run = [&](const arrays::fft::Library& library) {
        return arrays::fft::transform(context(), "test", batch, x, y, library);
      };
      EXPECT_EQ(run(arrays::fft::call_vendor).outcome, Outcome::passed);
      const auto expect_caught = [&](const arrays::fft::Library& broken) {
        // A short transform has few chirps, so each of them gets its turn.
        for (int draw = 0; draw < (side < 10 ? 200 : 1); ++draw) {
          EXPECT_EQ(error_of([&] { run(broken); }).code(), ErrorCode::check_failed) << side;
        }
      };
      for (int kind = 0; kind < static_cast<int>(Sabotage::count); ++kind) {
        SCOPED_TRACE(kind);
        expect_caught([&](const runtime::Queue& queue, const arrays::fft::Batch& call) {
          sabotage(context(), static_cast<Sabotage>(kind), y, [&] { arrays::fft::call_vendor(queue, call); });
        });
      }
      expect_caught([](const runtime::Queue& queue, arrays::fft::Batch with_wrong_sign) {
        with_wrong_sign.sign = 1;
        arrays::fft::call_vendor(queue, with_wrong_sign);
      });
    }
  }
}

// One value is turned by a right angle just before the last stages, which spread it over `spread` outputs. That keeps
// the energy, and for most of the values it keeps the chirp's sum too.
TEST_P(Fourier, AChangeOfPhaseInAnIntermediateValueIsCaught) {
  constexpr std::int64_t length = 4096, spread = 64;
  for (int trial = 0; trial < 20; ++trial) {
    const DType dtype = trial % 2 == 0 ? DType::complex64 : DType::complex128;
    const Array x = random_array(random, dtype, {length}).to_device(context());
    Values wrong = values_of(context(), fft(context(), x).array);
    const std::int64_t first = random() % (length / spread), frequency = random() % spread;
    const auto root = [&](std::int64_t m) { return std::polar(1.0, 2 * std::numbers::pi * m * frequency / spread); };
    std::complex<double> value = 0;
    for (std::int64_t m = 0; m < spread; ++m) {
      value += wrong[first + m * (length / spread)] / root(m) / double{spread};
    }
    for (std::int64_t m = 0; m < spread; ++m) {
      wrong[first + m * (length / spread)] += value * std::complex(-1.0, 1.0) * root(m);
    }

    Array y = Array::empty(context(), dtype, {length});
    const arrays::fft::Batch batch{.kind = arrays::fft::Kind::complex_to_complex,
                                   .is_single = dtype == DType::complex64,
                                   .sign = -1,
                                   .lengths = {1, 1, length},
                                   .members = 1,
                                   .scale = 1};
    const auto broken = [&](const runtime::Queue& queue, const arrays::fft::Batch& call) {
      queue.upload(call.output, array_of(dtype, {length}, wrong).data(), y.bytes());
    };
    EXPECT_EQ(error_of([&] { arrays::fft::transform(context(), "test", batch, x, y, broken); }).code(),
              ErrorCode::check_failed);
  }
}

TEST_P(Fourier, AnInconclusiveCheckGivesItsCause) {
  for (const DType dtype : floating_types) {
    const auto warnings_for = [&](double value) {
      const Report report = fft(context(), array_of(dtype, {64}, Values(64, value)).to_device(context())).report;
      EXPECT_EQ(report.outcome, Outcome::inconclusive);
      return report.warnings;
    };
    EXPECT_THAT(warnings_for(INFINITY), ElementsAre(HasSubstr("NaN or infinity")));
    EXPECT_THAT(warnings_for(runtime::real_type(dtype) == DType::float32 ? 1e38 : 1e308),
                ElementsAre(HasSubstr("overflowed")));
  }
}

TEST(FourierOnCpu, EachRouteAndTheCheckStopWhenCancelled) {
  Context context({.device = Device::cpu(), .threads = 1});
  const runtime::Queue queue(context.executor(), Device::cpu(), "test");
  const arrays::fft::Backend& backend = arrays::fft::backend_for(queue);
  constexpr std::int64_t points = 1 << 18;
  const Values input(points, 1);
  // The routes are those for many short lines, for one long line and for three axes.
  for (const Shape& lengths : {Shape{1, 1, 64}, Shape{1, 1, points}, Shape{64, 64, 64}}) {
    Values output(points);
    const arrays::fft::Batch batch{.kind = arrays::fft::Kind::complex_to_complex,
                                   .is_single = false,
                                   .sign = -1,
                                   .lengths = {lengths[0], lengths[1], lengths[2]},
                                   .members = points / (lengths[0] * lengths[1] * lengths[2]),
                                   .scale = 1,
                                   .input = input.data(),
                                   .output = output.data()};
    context.cancel();
    EXPECT_EQ(error_of([&] { backend.compute(queue, batch); }).code(), ErrorCode::cancelled);
    EXPECT_TRUE(output == Values(points));
    std::vector<arrays::fft::CheckSums> sums(batch.members);
    context.cancel();
    EXPECT_EQ(error_of([&] { backend.add_check_sums(queue, batch, {}, sums.data()); }).code(), ErrorCode::cancelled);
  }
}

TEST_P(Fourier, BadRequestsAreExplained) {
  const Array x = random_array(random, DType::complex64, {2, 5});
  for (const std::vector<int>& axes : std::vector<std::vector<int>>{{}, {2}, {-3}, {1, -1}}) {
    EXPECT_THAT(error_of([&] { fft(context(), x, {.axes = axes}); }).message(), HasSubstr("shape (2, 5)"));
  }
  EXPECT_THAT(error_of([&] { irfft(context(), x, {.length = 5}); }).remedy(), HasSubstr("8 or 9"));
  EXPECT_THAT(error_of([&] { rfft(context(), x); }).message(), HasSubstr("rfft: the input must be real"));
  EXPECT_THAT(error_of([&] { fft(context(), Array()); }).message(), HasSubstr("length 0"));
}

// An entry of a half spectrum counts twice in the check, as itself and as its mirror image. A changed sign keeps
// Parseval's identity, so only the two weights can show it.
TEST(FourierOnCpu, AnEntryOfAHalfSpectrumNeverCancelsWithItsMirrorImage) {
  Context context(Device::cpu());
  const runtime::Queue queue(context.executor(), Device::cpu(), "rfft");
  std::mt19937_64 random(3);
  for (const auto& [rows, length, row, column] :
       {std::array<std::int64_t, 4>{1, 1200, 0, 200}, {1, 1200, 0, 400}, {12, 100, 0, 10}, {64, 64, 16, 16}}) {
    const Array x = random_array(random, DType::float64, {rows, length});
    const Array y = rfft(context, x, {{0, 1}}).array;
    const arrays::fft::Batch batch{.kind = arrays::fft::Kind::real_to_complex,
                                   .is_single = false,
                                   .sign = -1,
                                   .lengths = {1, rows, length},
                                   .members = 1,
                                   .scale = 1,
                                   .input = x.data(),
                                   .output = y.data()};
    ASSERT_FALSE(arrays::fft::check(queue, batch).failed());
    for (const int part : {0, 1}) {
      double& number = static_cast<double*>(batch.output)[2 * (row * batch.half_length() + column) + part];
      number = -number;
      int misses = 0;
      for (int draw = 0; draw < 200; ++draw) {
        misses += arrays::fft::check(queue, batch).failed() ? 0 : 1;
      }
      EXPECT_EQ(misses, 0) << rows << " x " << length << ", part " << part;
      number = -number;
    }
  }
}

}  // namespace
}  // namespace certa::testing
