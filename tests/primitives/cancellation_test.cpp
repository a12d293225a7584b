// The primitives notice a cancellation inside their work, and no step between two polls grows with the array.
#include <numeric>

#include "arrays/integers/integer_product.hpp"
#include "arrays/sorting/cpu/distribution.hpp"
#include "arrays/sorting/cpu/sliced_quicksort.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

namespace sorting = arrays::sorting;

using CancelledPrimitives = OnEachDevice;
CERTA_ON_EACH_DEVICE(CancelledPrimitives);

// The first poll, which comes before any work, answers no but leaves a cancellation pending. Checks are off, so only
// the computation itself can notice it.
TEST_P(CancelledPrimitives, StopAfterTheyHaveBegun) {
  const Array x = Array::from(std::vector<double>(100'000, 1.0));
  const std::map<std::string, std::function<Result(Context&)>> calls{
      {"sqrt", [&](Context& on) { return map(on, Function::sqrt, x); }},
      {"sum", [&](Context& on) { return sum(on, x); }},
      {"scan", [&](Context& on) { return scan(on, Scan::sum, x); }},
      {"sort", [&](Context& on) { return sort(on, x); }},
      {"argsort", [&](Context& on) { return argsort(on, x); }}};
  for (const auto& [function, call] : calls) {
    Context* to_cancel = nullptr;
    const auto cancel_after_first_poll = [&] {
      if (to_cancel != nullptr) {
        std::exchange(to_cancel, nullptr)->cancel();
      }
      return false;
    };
    Context context({.device = GetParam(), .check = Check::off, .should_cancel = cancel_after_first_poll});
    to_cancel = &context;
    const std::function<Result(Context&)>& cancelled_call = call;
    EXPECT_EQ(error_of([&] { cancelled_call(context); }).code(), ErrorCode::cancelled) << function;
    EXPECT_NO_THROW(call(context)) << function;
  }
}

class CancelledOnCpu : public ::testing::Test {
 protected:
  Context context{{.device = Device::cpu(), .threads = 1}};
  runtime::Queue queue{context.executor(), Device::cpu(), "test"};
};

TEST_F(CancelledOnCpu, APassOfASortStopsWithinAMillionItems) {
  sorting::Distribution distribution(queue, /*items=*/1 << 28, /*buckets=*/2, /*items_per_thread=*/1);
  std::int64_t visited = 0;
  const auto cancel_at_first_item = [&](std::int64_t /*item*/, std::int64_t* /*counters*/) {
    if (++visited == 1) {
      context.cancel();
    }
  };
  EXPECT_EQ(error_of([&] { distribution.for_each_item(cancel_at_first_item); }).code(), ErrorCode::cancelled);
  EXPECT_LE(visited, 1 << 20);
}

TEST_F(CancelledOnCpu, ALongBucketIsPartitionedOneSliceAtATime) {
  using Range = sorting::UnsortedRange<std::int32_t>;
  std::vector<std::int32_t> keys(sorting::max_keys_per_slice + 100);
  std::iota(keys.rbegin(), keys.rend(), 0);
  std::vector ranges{Range(keys.data(), keys.data() + keys.size())};
  int slices = 0;
  while (ranges.size() == 1) {
    Range range = ranges.back();
    ranges.clear();
    range.advance({sorting::NumberKind::signed_integer, /*descending=*/false});
    range.append_remainder(ranges);
    ++slices;
  }
  // One slice finds the pivot, and two more make the two parts.
  EXPECT_EQ(slices, 3);
  EXPECT_EQ(ranges.size(), 2);
}

TEST_F(CancelledOnCpu, AnIntegerProductStopsWhileItSplitsAndWhileItJoins) {
  const Array right = Array::from(std::vector<std::int64_t>(10, 1));
  int products = 0;
  const auto multiply_and_cancel = [&](const Array& digits) {
    ++products;
    context.cancel();
    return Result{.array = digits, .report = {}};
  };
  const arrays::integers::IntegerOperator identity{
      .bit_length = 1, .terms = 1, .product_by = [&](arrays::integers::Digit) { return multiply_and_cancel; }};
  const auto run = [&] { arrays::integers::integer_product(context, "test", identity, right, DType::int64); };
  context.cancel();
  EXPECT_EQ(error_of(run).code(), ErrorCode::cancelled);
  EXPECT_EQ(products, 0);
  EXPECT_EQ(error_of(run).code(), ErrorCode::cancelled);
  EXPECT_EQ(products, 1);
}

}  // namespace
}  // namespace certa::testing
