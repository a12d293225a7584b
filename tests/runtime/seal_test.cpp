// The checksum itself, and what becomes of an array that changes after certa has made it.
#include "runtime/seal.hpp"

#include <random>

#include "arrays/dense/compute/compute.hpp"
#include "arrays/dense/front/operands.hpp"
#include "arrays/fft/request.hpp"
#include "arrays/fft/transform.hpp"
#include "cpu/checksum.hpp"
#include "math/checksum_from.hpp"
#include "runtime/arrays.hpp"
#include "support/forced_methods.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

/// The definition in certa/detail/checksum.hpp, word by word.
std::uint64_t checksum_by_definition(const std::vector<std::uint32_t>& words) {
  std::uint64_t sum = 0;
  for (std::uint32_t i = 0; i < words.size(); ++i) {
    const std::uint64_t x = (i / 2 * 2 + 1) * 0x9e3779b1U;
    const std::uint64_t keys = x * x + (1ULL << 32);
    sum += words[i] * (i % 2 == 0 ? keys >> 32 : keys & 0xffffffff);
  }
  return sum;
}

std::vector<std::uint32_t> random_words(int count) {
  std::vector<std::uint32_t> words(count);
  std::ranges::generate(words, std::mt19937(count));
  return words;
}

TEST(Checksum, IsTheSameFromAnyIndexAndForAnySizeOfElement) {
  const std::vector<std::uint32_t> words = random_words(1000);
  const auto by_elements = [&]<class T>(T) {
    std::vector<T> elements(words.size() * 4 / sizeof(T));
    std::memcpy(elements.data(), words.data(), words.size() * 4);
    math::ChecksumFrom<T> first(0), rest(7);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      i < 7 ? first.add(elements[i], i) : rest.add(elements[i], i - 7);
    }
    EXPECT_EQ(first.sum() + rest.sum(), checksum_by_definition(words)) << sizeof(T);
    EXPECT_EQ(math::checksum_of_elements<T>(elements.data(), 0, std::ssize(elements), 0, 1),
              checksum_by_definition(words));
  };
  by_elements(std::uint32_t{});
  by_elements(std::uint64_t{});
  by_elements(std::array<std::uint64_t, 2>{});
}

TEST(Checksum, IsTheSameHoweverTheBufferIsCut) {
  const std::vector<std::uint32_t> words = random_words(1001);
  const std::uint64_t expected = checksum_by_definition(words);
  EXPECT_EQ(math::checksum_of_elements<std::uint16_t>(words.data(), 0, 2002, 0, 1), expected);
  on_each_instruction_set([&] {
    for (const std::int64_t cut : {0, 1, 6, 8, 77, 2048, 4003}) {
      EXPECT_EQ(cpu::checksum(words.data(), 0, cut) + cpu::checksum(words.data(), cut, 4004), expected) << cut;
      EXPECT_EQ(math::checksum_of_bytes(words.data(), 0, cut) + math::checksum_of_bytes(words.data(), cut, 4004),
                expected);
    }
  });
}

TEST(Checksum, SeesEveryPairOfFlippedSignsAndEverySwappedPair) {
  std::vector<std::uint32_t> words = random_words(96);
  const auto checksum = [&] { return cpu::checksum(words.data(), 0, 4 * std::ssize(words)); };
  const std::uint64_t intact = checksum();
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const std::vector<std::uint32_t> kept = words;
      std::swap(words[i], words[j]);
      ASSERT_NE(checksum(), intact) << i << ' ' << j;
      words = kept;
      words[i] ^= 1U << 31;
      words[j] ^= 1U << 31;
      ASSERT_NE(checksum(), intact) << i << ' ' << j;
      words = kept;
    }
  }
}

class Seals : public OnEachDevice {
 protected:
  /// A matrix that certa has made.
  Array made(std::int64_t side = 64) {
    return LazyArray(context(), random_array(random, DType::float64, {side, side})).evaluate().array;
  }

  /// Flips the lowest bit of one element, which no check of the arithmetic could see.
  void flip_a_bit(const Array& array, std::int64_t index) {
    const runtime::Queue queue(context().executor(), GetParam(), "test");
    std::uint64_t* const element = runtime::elements<std::uint64_t>(array) + index;
    const std::uint64_t flipped = queue.read(element) ^ 1;
    queue.upload(element, &flipped, sizeof(flipped));
    queue.wait();
  }

  std::mt19937_64 random{1};
};
CERTA_ON_EACH_DEVICE(Seals);

TEST_P(Seals, EveryReaderFindsAChangeAtRest) {
  const Array other = made();
  const std::map<std::string, std::function<void(const Array&)>> readers{
      {"export", [&](const Array& x) { x.data(); }},
      {"download", [&](const Array& x) { x.to_host(context()).data(); }},
      {"pack", [&](const Array& x) { runtime::packed(context(), runtime::view_of(x, {64, 64}, {1, 64})); }},
      {"map", [&](const Array& x) { map(context(), Function::exp, x); }},
      {"program", [&](const Array& x) { sum(LazyArray::borrow(context(), x) * 2.0).evaluate(); }},
      {"sum", [&](const Array& x) { sum(context(), x, 0); }},
      {"dot", [&](const Array& x) { dot(context(), other, x); }},
      {"argmax", [&](const Array& x) { argmax(context(), x); }},
      {"scan", [&](const Array& x) { scan(context(), Scan::sum, x); }},
      {"sort", [&](const Array& x) { sort(context(), x); }},
      {"matmul", [&](const Array& x) { matmul(context(), other, x); }},
      {"transpose", [&](const Array& x) { transpose(context(), x); }},
      {"fft", [&](const Array& x) { rfft(context(), x); }},
      {"work on the CPU",
       [&](const Array& x) {
         Context cpu(Device::cpu());
         Context automatic;
         matmul(automatic, SparseMatrix::from_dense(cpu, other.to_host(context())), x);
       }},
      {"sparse", [&](const Array& x) { SparseMatrix::from_dense(context(), x); }}};
  for (const auto& [name, read] : readers) {
    SCOPED_TRACE(name);
    read(made());
    const Array x = made();
    flip_a_bit(x, 2049);
    const Error error = error_of([&, &read = read] { read(x); });
    EXPECT_EQ(error.code(), ErrorCode::check_failed);
    EXPECT_THAT(error.message(), HasSubstr("has changed in memory"));
  }
}

// On a GPU, the check of either method takes the checksums as it reads these matrices.
TEST_P(Seals, AProductVerifiesItsOperandsAndSealsItsResultInAnyLayout) {
  context().executor().keeps_host_results = true;
  for (int variant = 0; variant < 48; ++variant) {
    SCOPED_TRACE(variant);
    const DType dtype = variant % 2 == 0 ? DType::float32 : DType::float64;
    const auto matrix = [&](std::int64_t rows, std::int64_t columns, bool is_column_major) {
      const Array stored = LazyArray(context(), random_array(random, dtype, {rows, columns})).evaluate().array;
      return is_column_major ? runtime::view_of(stored, {rows, columns}, {1, rows}) : stored;
    };
    const Array a = matrix(45, 71, variant / 2 % 2 == 1), b = matrix(71, 99, variant / 4 % 2 == 1);
    const auto multiply = [&] { return variant < 24 ? matmul(context(), a, b) : matmul_by_moduli(context(), a, b); };
    const Result product = multiply();
    const Array& c = product.array;
    EXPECT_EQ(product.report.method.starts_with("int8"), variant >= 24);
    EXPECT_EQ(product.report.retries, 0);
    runtime::verify_now(context(), "test", {&c});
    const Array& changed = *std::array{&a, &b, &c}[variant / 8 % 3];
    flip_a_bit(changed, changed.bytes() / 8 - 1);
    const Error error = error_of([&] {
      multiply();
      runtime::verify_now(context(), "test", {&c});
    });
    EXPECT_THAT(error.message(), HasSubstr("has changed in memory"));
  }
}

TEST_P(Seals, AWriteToASliceKeepsTheRestProtected) {
  const LazyArray x(context(), random_array(random, DType::float64, {1200, 1200}));
  x(3).assign(1.0);
  x(Slice{}, 5).assign(x(7));
  const Array whole = x.evaluate().array;
  EXPECT_EQ(sum(x(3)).evaluate().report.outcome, Outcome::passed);
  flip_a_bit(whole, 900 * 1200 + 17);
  EXPECT_EQ(error_of([&] { sum(x(900)).evaluate(); }).code(), ErrorCode::check_failed);
}

TEST_P(Seals, APassFindsAChangeBetweenTwoReadsOfAnArray) {
  for (const bool is_changed : {false, true}) {
    const Array x = made();
    const runtime::Queue queue(context().executor(), GetParam(), "test");
    runtime::ChecksumPass pass(queue);
    pass.verify(x);
    pass.run();
    if (is_changed) {
      flip_a_bit(x, 5);
    }
    pass.verify(x);
    pass.verify_late_reads(*x.seal());
    pass.run();
    const auto settle = [&] { runtime::require_intact_reads(context().executor(), "test"); };
    if (is_changed) {
      EXPECT_EQ(error_of(settle).code(), ErrorCode::check_failed);
    } else {
      EXPECT_NO_THROW(settle());
    }
  }
}

TEST_P(Seals, AProductIntoAViewKeepsTheRestProtected) {
  for (const bool is_changed : {false, true}) {
    const Array whole = made();
    const Array a = made(32);
    gemm(context(), Op::none, Op::none, 1, a, a, 1, runtime::view_of(whole, {32, 32}, {64, 2}));
    if (is_changed) {
      flip_a_bit(whole, 1);
      EXPECT_EQ(error_of([&] { sum(context(), whole); }).code(), ErrorCode::check_failed);
    } else {
      EXPECT_EQ(sum(context(), whole).report.retries, 0);
    }
  }
}

// A routine reports progress after each check, so the callback can change a result that has just passed.
TEST_P(Seals, AVendorsResultIsSealedBeforeItsCheck) {
  namespace dense = arrays::dense;
  namespace fft = arrays::fft;
  const Array x = made();
  const auto multiply = [&](Context& on, Array& result, double max_tile_operations) {
    const dense::Problem problem{.resident = GetParam().is_cuda(),
                                 .a = dense::matrix_of(x),
                                 .b = dense::matrix_of(x),
                                 .result = dense::matrix_of(result)};
    dense::compute(on.executor(), "test", problem, {.result = &result, .max_tile_operations = max_tile_operations});
  };
  const std::map<std::string, std::function<void(Context&, Array&)>> writers{
      {"one tile", [&](Context& on, Array& result) { multiply(on, result, 1e9); }},
      {"many tiles", [&](Context& on, Array& result) { multiply(on, result, 1e5); }},
      {"fft", [&](Context& on, Array& result) {
         constexpr fft::Function forward{.name = "fft", .kind = fft::Kind::complex_to_complex, .is_inverse = false};
         fft::transform(on, "test", fft::request_for(forward, DType::complex128, {64, 32}, {}).batch, x, result);
       }}};
  for (const auto& [name, write] : writers) {
    for (const bool is_changed : {false, true}) {
      SCOPED_TRACE(name);
      Array result = Array::empty(context(), DType::float64, {64, 64});
      const auto change_at_the_end = [&](const Progress& progress) {
        if (is_changed && progress.done == progress.total) {
          flip_a_bit(result, 4095);
        }
      };
      Context watched({.device = GetParam(), .on_progress = change_at_the_end});
      watched.executor().keeps_host_results = true;
      write(watched, result);
      const auto verify = [&] { runtime::verify_now(context(), "test", {&result}); };
      if (is_changed) {
        EXPECT_EQ(error_of(verify).code(), ErrorCode::check_failed);
      } else {
        EXPECT_NO_THROW(verify());
      }
    }
  }
}

TEST_P(Seals, TheCallerMayWriteOnceItHasTheAddress) {
  const Array x = made();
  x.data();
  flip_a_bit(x, 0);
  const Report report = sum(context(), x).report;
  EXPECT_EQ(report.outcome, Outcome::passed);
  EXPECT_EQ(report.retries, 0);
  EXPECT_EQ(report.coverage, 1);
}

TEST_P(Seals, NothingIsCoveredWithChecksOff) {
  Context unchecked({.device = GetParam(), .check = Check::off});
  const Array x = made();
  flip_a_bit(x, 0);
  EXPECT_EQ(sum(unchecked, x).report.coverage, 0);
}

}  // namespace
}  // namespace certa::testing
