#include <future>
#include <list>
#include <set>

#include "cpu/thread_pool.hpp"
#include "cuda/gpu.hpp"
#include "mersenne/arithmetic/backend.hpp"
#include "mersenne/arithmetic/lengths.hpp"
#include "mersenne/arithmetic/numbers.hpp"
#include "mersenne/cpu/tables.hpp"
#include "mersenne/cuda/plan.hpp"
#include "mersenne/device_queue.hpp"
#include "mersenne/names.hpp"
#include "mersenne/reference.hpp"
#include "mersenne/run/checkpoint_format.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using namespace mersenne;

mpz_class random_bits(std::int64_t bits, std::int64_t seed) {
  gmp_randclass random(gmp_randinit_default);
  random.seed(seed);
  return random.get_z_bits(bits);
}

/// Compares transforms with GMP, whose products run on other threads.
class Comparison {
 public:
  Comparison() = default;
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  ~Comparison() { wait_until_pending(0); }

  /// An LL step with its checksum, and for all but long transforms a product too, on full residues.
  void add(const Backend& backend, std::int64_t length, std::int64_t exponent) {
    const std::string label = length_text(length) + " words, p = " + std::to_string(exponent);
    const mpz_class x = random_bits(exponent, exponent);
    const std::int64_t bit = static_cast<std::int64_t>(mpz_fdiv_ui(x.get_mpz_t(), exponent));
    try {
      auto arithmetic = backend.make_arithmetic(exponent, length, 1, ChecksumScope::every_squaring);
      arithmetic->load(0, x);
      arithmetic->square(0, bit);
      expect(label, [=, found = arithmetic->read(0)] {
        return found == modulo_mersenne(x * x - (mpz_class(1) << bit), exponent);
      });
      if (length > 4 << 20) {
        return;
      }
      const mpz_class y = random_bits(exponent, 1);
      arithmetic.reset();
      arithmetic = backend.make_arithmetic(exponent, length, 3, ChecksumScope::transfers);
      arithmetic->load(0, x);
      arithmetic->load(1, y);
      arithmetic->copy(2, 0);
      arithmetic->multiply(2, 1);
      EXPECT_TRUE(arithmetic->read(1) == y) << label;
      expect(label, [=, found = arithmetic->read(2)] { return found == modulo_mersenne(x * y, exponent); });
    } catch (const Fault& fault) {
      ADD_FAILURE() << label << ": " << fault.description;
    }
  }

 private:
  void expect(const std::string& label, std::function<bool()> agrees) {
    wait_until_pending(cpu::default_threads());
    pending_.emplace_back(label, std::async(std::launch::async, std::move(agrees)));
  }

  void wait_until_pending(std::size_t count) {
    for (; pending_.size() > count; pending_.pop_front()) {
      EXPECT_TRUE(pending_.front().second.get()) << pending_.front().first;
    }
  }

  std::list<std::pair<std::string, std::future<bool>>> pending_;
};

/// Random exponents within a thousandth of each end of the range in which the length is the default.
void compare_every_length(const Backend& backend, std::int64_t longest) {
  Comparison comparison;
  std::int64_t lowest = min_transform_exponent;
  for (const std::int64_t length : backend.lengths) {
    const std::int64_t highest = std::min(max_exponent_for(length), largest_mersenne_exponent);
    if (length > longest || lowest > highest) {
      continue;
    }
    const std::int64_t jitter = static_cast<std::int64_t>(random_bits(32, length).get_ui()) % (lowest / 1000);
    for (const std::int64_t exponent : {(lowest + jitter) | 1, (highest - jitter - 1) | 1}) {
      EXPECT_EQ(choose_lengths(backend.lengths, exponent, 0).front(), length);
      comparison.add(backend, length, exponent);
    }
    lowest = highest + 1;
  }
}

using Transforms = OnEachDevice;
CERTA_ON_EACH_DEVICE(Transforms);

TEST_P(Transforms, AgreeWithGmpAtBothEndsOfEveryLength) {
  const std::int64_t quick = GetParam().is_cuda() ? 4 << 20 : 256 << 10;
  const runtime::Queue queue = mersenne_queue(context());
  compare_every_length(backend_for(queue), is_thorough() ? max_length : quick);
}

TEST_P(Transforms, AgreeWithGmpAtTheFewestBitsAWord) {
  for (const std::int64_t length : {2 << 10, 16 << 10, 256 << 10}) {
    std::int64_t exponent = min_exponent_for(length);
    mpz_class prime;
    mpz_nextprime(prime.get_mpz_t(), mpz_class(static_cast<int>(exponent)).get_mpz_t());
    exponent = prime.get_si();
    const MersenneStatus status =
        test_mersenne(context(), exponent, {.test = MersenneTest::ll, .iterations = 60, .fft_length = length}).status;
    EXPECT_EQ(status.res64, reference_res64(MersenneTest::ll, exponent, 60));
    EXPECT_EQ(status.faults.total(), 0);
    EXPECT_EQ(status.fft_length, length);
  }
}

TEST(CpuTransforms, AgreeWithGmpOnEveryInstructionSetAndThreadCount) {
  on_each_instruction_set([] {
    for (const int threads : {1, 3}) {
      const Context context({.device = Device::cpu(), .threads = threads});
      const runtime::Queue queue = mersenne_queue(context);
      const Backend backend = backend_for(queue);
      Comparison comparison;
      for (std::int64_t factor = 8; factor < 16; ++factor) {
        const std::int64_t length = factor * (threads == 1 ? 64 : 8192);
        comparison.add(backend, length, (max_exponent_for(length) - length / 4) | 1);
      }
    }
  });
}

using GpuTransforms = OnEachDevice;
CERTA_ON_DEVICES(GpuTransforms, Device::cuda());

TEST_P(GpuTransforms, AgreeWithGmpInEveryKernel) {
  const runtime::Queue queue = mersenne_queue(context());
  std::set<std::tuple<int, int, int>> seen;
  Comparison comparison;
  for (const GpuPlan& plan : gpu_plans(cuda::attribute(0, cuda::Attribute::shared_memory_opt_in))) {
    const bool new_columns = seen.emplace(plan.column_family, plan.column_member, 0).second;
    const bool new_rows = seen.emplace(-plan.middle, plan.row_index, plan.columns().columns).second;
    if ((new_columns || new_rows) && plan.length() <= 4 << 20) {
      const auto make = [&](const Layout& layout, int registers) {
        return make_gpu_passes(queue, layout, registers, plan);
      };
      comparison.add({.queue = queue, .make_passes = make}, plan.length(), max_exponent_for(plan.length()) | 1);
    }
  }
}

TEST_P(GpuTransforms, TakeMorePassesWithSharedMemoryCappedAt64K) {
  const runtime::Queue queue = mersenne_queue(context());
  const Backend capped = backend_for(queue, {.shared_memory_limit = 64 << 10});
  compare_every_length(capped, is_thorough() ? 20 << 20 : 4 << 20);
  const MersenneResult result = test_mersenne(
      context(), 142037359, {.test = MersenneTest::ll, .iterations = 1000, .shared_memory_limit = 64 << 10});
  EXPECT_EQ(result.status.res64, 0xfd6240b21a370394);
  EXPECT_THAT(result.report.method, HasSubstr("four passes"));
}

TEST(Lengths, ServeEveryExponentAndPadLittleAboveTenMillion) {
  std::vector<std::vector<std::int64_t>> devices{cpu_lengths()};
  for (const std::int64_t shared_memory : {64 << 10, 99 << 10, 227 << 10}) {
    std::vector<std::int64_t>& lengths = devices.emplace_back();
    for (const GpuPlan& plan : best_gpu_plans(shared_memory)) {
      EXPECT_LE(std::max(plan.columns().shared_bytes(), plan.rows().shared_bytes()), shared_memory);
      lengths.push_back(plan.length());
    }
  }
  for (const std::vector<std::int64_t>& lengths : devices) {
    EXPECT_LE(min_exponent_for(lengths.front()), min_transform_exponent);
    EXPECT_GE(max_exponent_for(lengths.back()), largest_mersenne_exponent);
    for (std::size_t i = 1; i < lengths.size(); ++i) {
      EXPECT_LE(min_exponent_for(lengths[i]), max_exponent_for(lengths[i - 1]));
      if (max_exponent_for(lengths[i]) > 10'000'000) {
        EXPECT_LE(100 * lengths[i], 115 * lengths[i - 1]) << lengths[i];
      }
    }
  }
}

TEST(Digits, RoundTripForEveryOddExponentModulo64) {
  for (std::int64_t exponent = 10'001; exponent < 10'001 + 64; exponent += 2) {
    const Layout layout(exponent, 512);
    for (const mpz_class& value : {random_bits(exponent, 1), mpz_class(mersenne_number(exponent) - 1),
                                   mpz_class(mpz_class(1) << (exponent - 1)), mpz_class(4)}) {
      std::vector<std::int32_t> digits(512);
      const int wraps = layout.split(value, digits);
      mpz_class sum;
      for (int word = 0; word < 512; ++word) {
        sum += mpz_class(digits[word]) << ((exponent * word + 511) / 512);
      }
      EXPECT_TRUE(sum == value + wraps * mersenne_number(exponent)) << exponent;
      EXPECT_TRUE(layout.join(digits) == sum) << exponent;
      EXPECT_TRUE(reduced(sum, exponent) == value) << exponent;
      const State state{.exponent = exponent, .iteration = 1, .shifted = std::make_shared<mpz_class>(value)};
      EXPECT_TRUE(*decode_checkpoint(encode_checkpoint(state)).shifted == value) << exponent;
    }
  }
}

}  // namespace
}  // namespace certa::testing
