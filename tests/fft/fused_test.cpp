// The fused transform, which only a GPU runs.
#include "arrays/fft/cuda/fused/transform.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

bool is_extreme(Flavour flavour) {
  return flavour == Flavour::subnormal || flavour == Flavour::huge || flavour == Flavour::with_nan ||
         flavour == Flavour::with_infinity;
}

using FusedFourier = OnEachDevice;
CERTA_ON_DEVICES(FusedFourier, Device::cuda());

TEST_P(FusedFourier, AgreesWithTheLibraryAtEveryLength) {
  Context by_library({.device = GetParam(), .check = Check::off});
  std::mt19937_64 random(1);
  const Array noise = random_array(random, DType::complex128, {1 << 20}).to_device(context());
  for (int bits = 9; bits <= 27; ++bits) {
    const std::int64_t length = std::int64_t{1} << bits;
    // Rows that overlap by an odd step make a long input cheaply, and an odd count of members.
    const std::int64_t members = bits < 20 ? (1 << 19) / length + 2 : 1;
    const std::int64_t piece = std::min<std::int64_t>(length, 1 << 19);
    const Array pieces =
        Array::borrow(noise.data(), noise.dtype(), {members * length / piece, piece}, {3, 1}, GetParam());
    const Array x = runtime::view_of(runtime::packed(context(), pieces), {members, length});
    for (const bool inverse : {false, true}) {
      const Result found = inverse ? ifft(context(), x) : fft(context(), x);
      const Result expected = inverse ? ifft(by_library, x) : fft(by_library, x);
      EXPECT_EQ(found.report.outcome, Outcome::passed);
      EXPECT_THAT(found.report.method, HasSubstr(bits == 13 ? "cuFFT" : "fused"));
      const auto size_of = [&](const Array& array) {
        return norm(by_library, runtime::view_of(array, {array.size()})).array.to_host(by_library).values<double>()[0];
      };
      const Array difference = map(by_library, Arithmetic::subtract, found.array, expected.array).array;
      EXPECT_LT(size_of(difference), 0x1p-53 * bits * size_of(expected.array)) << bits << ' ' << inverse;
    }
  }
}

TEST_P(FusedFourier, RaisesNoFalseAlarm) {
  std::mt19937_64 random(2);
  for (const Shape& shape : {Shape{128, 512}, Shape{16, 4096}, Shape{2, 1 << 15}}) {
    for (int flavour = 0; flavour < static_cast<int>(Flavour::count); ++flavour) {
      const Array x = random_array(random, DType::complex128, shape, static_cast<Flavour>(flavour));
      for (const Report& report : {fft(context(), x).report, ifft(context(), x).report}) {
        EXPECT_EQ(report.retries, 0) << flavour;
        EXPECT_TRUE(report.outcome == Outcome::passed || is_extreme(static_cast<Flavour>(flavour))) << flavour;
      }
    }
  }
}

TEST_P(FusedFourier, ABrokenPassIsAlwaysCaught) {
  enum Breakage { none, skipped, block_dropped, wrong_sign, value_negated };
  std::mt19937_64 random(3);
  for (const auto& [length, passes] : {std::pair{1 << 10, 1}, {1 << 14, 2}, {1 << 21, 3}}) {
    const Shape shape{(1 << 21) / length, length};
    const Array x = random_array(random, DType::complex128, shape).to_device(context());
    const Array y = Array::empty(context(), x.dtype(), shape);
    const arrays::fft::Batch batch{.kind = arrays::fft::Kind::complex_to_complex,
                                   .is_single = false,
                                   .sign = -1,
                                   .lengths = {1, 1, length},
                                   .members = shape[0],
                                   .scale = 1,
                                   .input = x.data(),
                                   .output = y.data()};
    const runtime::Queue queue(context().executor(), GetParam(), "test");
    for (int broken = 0; broken < passes; ++broken) {
      for (const Breakage breakage : {none, skipped, block_dropped, wrong_sign, value_negated}) {
        // A middle pass ignores the sign, and an only pass would check by the sign that it was given.
        // A change after the last pass is for the checksum of the result to find.
        if ((breakage == wrong_sign && (broken == 0) == (broken == passes - 1)) ||
            (breakage == value_negated && broken == passes - 1)) {
          continue;
        }
        int index = 0;
        const auto launcher = [&](const runtime::Queue& on, arrays::fft::Pass pass, cuda::Grid grid) {
          const Breakage now = index++ == broken ? breakage : none;
          grid.blocks -= now == block_dropped ? 1 : 0;
          pass.batch.sign *= now == wrong_sign ? -1 : 1;
          if (now != skipped) {
            arrays::fft::launch_pass(on, pass, grid);
          }
          if (now == value_negated) {
            double* const value = static_cast<double*>(y.data()) + 12'345;
            const double negated = -on.read(value);
            on.upload(value, &negated, sizeof(negated));
            on.wait();
          }
        };
        bool is_caught = true;
        try {
          is_caught = arrays::fft::transform_fused(queue, batch, launcher).failed();
        } catch (const Error& error) {
          EXPECT_EQ(error.code(), ErrorCode::check_failed);
        }
        EXPECT_EQ(is_caught, breakage != none) << length << ' ' << broken << ' ' << breakage;
      }
    }
  }
}

}  // namespace
}  // namespace certa::testing
