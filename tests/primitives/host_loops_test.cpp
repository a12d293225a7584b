// The host's loops against the tasks that the GPU runs, which define the order of additions.
#include "arrays/primitives/front.hpp"
#include "arrays/primitives/host_extreme.hpp"
#include "arrays/primitives/reduce_tasks.hpp"
#include "arrays/primitives/scan_tasks.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using namespace arrays::primitives;

/// Ragged chunks, panels and runs, in each layout that has a loop of its own.
const std::vector<Lines> layouts{{1, 9000, 1}, {3, 300, 1}, {50, 40, 1}, {2, 4500, 3}, {2, 50, 7}, {2, 140, 300}};

class HostLoops : public ::testing::Test {
 protected:
  Array random_lines(const Lines& lines) {
    return random_array(random, DType::float64, {lines.outer, lines.length, lines.inner}, Flavour::badly_scaled);
  }
  static std::vector<double> reals(const Result& result) {
    return {result.array.values<double>().begin(), result.array.values<double>().end()};
  }

  std::mt19937_64 random{1};
  Context context{{.device = Device::cpu(), .threads = 3}};
  runtime::Queue queue{context.executor(), Device::cpu(), "test"};
};

template <class Fold>
std::vector<double> reduced_lane_by_lane(const Fold& fold, const Lines& lines) {
  std::vector<typename ReduceLevel<Fold>::State> below;
  ReduceLevel<Fold> level{fold, 1, lines, nullptr, 0, 128, 0, nullptr};
  for (; level.chunks != 1; level.lines.length = level.chunks, level.below = below.data(), level.steps = 16) {
    level.lanes = lines.inner < 8 && level.lines.length >= 64 ? 32 : 1;
    level.chunks = (level.lines.length - 1) / (level.lanes * level.steps) + 1;
    decltype(below) states(lines.count() * level.chunks);
    level.states = states.data();
    for (std::int64_t group = 0; group < std::ssize(states); ++group) {
      level(group);
    }
    below = std::move(states);
  }
  std::vector<double> sums(below.size());
  std::ranges::transform(below, sums.begin(), [](const auto& state) { return state.value.sum; });
  return sums;
}

std::vector<double> scanned_run_by_run(const double* x, const Lines& lines, int shift) {
  const std::int64_t runs = (lines.length - shift - 1) / run_length + 1;
  std::vector<double> y(lines.size());
  std::vector<double> totals(lines.count() * runs);
  ScanFindings findings{};
  ScanLevel<double> level{Scan::sum,     0,       lines, shift, runs,     x, nullptr,
                          totals.data(), nullptr, false, false, &findings};
  const auto run_all = [&] {
    for (std::int64_t index = 0; index < std::ssize(totals); ++index) {
      level(index);
    }
  };
  run_all();
  const auto carries = runs > 1 ? scanned_run_by_run(totals.data(), {lines.outer, runs, lines.inner}, 1)
                                : std::vector<double>(totals.size());
  level.y = y.data(), level.carries = carries.data();
  run_all();
  return y;
}

TEST_F(HostLoops, AddInTheOrderOfTheKernels) {
  for (const Lines& lines : layouts) {
    const Array a = random_lines(lines);
    SCOPED_TRACE(to_string(a.shape()));
    const double* const x = runtime::elements<double>(a);
    on_each_instruction_set([&] {
      EXPECT_EQ(reals(sum(context, a, 1)), reduced_lane_by_lane(PlainSum<double>{x, x, 1}, lines));
      EXPECT_EQ(reals(dot(context, a, a, 1)), reduced_lane_by_lane(Dot<double>{x, x, 1}, lines));
      EXPECT_EQ(reals(scan(context, Scan::sum, a, {1})), scanned_run_by_run(x, lines, 0));
      EXPECT_EQ(reals(scan(context, Scan::sum, a, {1, true})), scanned_run_by_run(x, lines, 1));
    });
  }
}

TEST_F(HostLoops, RoundAlikeOnEveryInstructionSet) {
  for (const DType dtype : floating_types) {
    const Array a = random_array(random, dtype, {100, 40});
    const Array b = random_array(random, dtype, {100, 40});
    std::vector<Values> first;
    on_each_instruction_set([&] {
      std::vector<Values> found;
      for (const Result& result :
           {norm(context, a, 0), norm(context, a, 1), dot(context, a, b, 0), product(context, a, 0),
            scan(context, Scan::product, a, {1}), map(context, Arithmetic::divide, a, b)}) {
        found.push_back(values_of(context, result.array));
      }
      first = first.empty() ? found : first;
      EXPECT_TRUE(found == first) << name(dtype);
    });
  }
}

TEST_F(HostLoops, FindTheFirstOfEqualExtremesAndOfNans) {
  for (const Lines& lines : layouts) {
    for (const DType dtype : {DType::int32, DType::int64, DType::float32, DType::float64}) {
      Values x(lines.size());
      std::ranges::generate(x, [&] {
        const bool is_nan = !runtime::is_integer(dtype) && random() % (2 * lines.length) == 0;
        return is_nan ? NAN : static_cast<double>(random() % (lines.length / 4)) - 3;
      });
      Values lowest(lines.count());
      Values highest(lines.count());
      for (std::int64_t line = 0; line < lines.count(); ++line) {
        std::vector<double> along(lines.length);
        for (std::int64_t j = 0; j < lines.length; ++j) {
          along[j] = x[lines.element(line, j)].real();
        }
        const auto nan = std::ranges::find_if(along, [](double value) { return std::isnan(value); });
        lowest[line] =
            static_cast<double>((nan != along.end() ? nan : std::ranges::min_element(along)) - along.begin());
        highest[line] =
            static_cast<double>((nan != along.end() ? nan : std::ranges::max_element(along)) - along.begin());
      }
      const Array a = array_of(dtype, {lines.outer, lines.length, lines.inner}, x);
      on_each_instruction_set([&] {
        EXPECT_EQ(values_of(context, argmin(context, a, 1).array), lowest) << to_string(a.shape()) << name(dtype);
        EXPECT_EQ(values_of(context, argmax(context, a, 1).array), highest) << to_string(a.shape()) << name(dtype);
      });
    }
  }
}

TEST_F(HostLoops, RefuseAnyWrongExtreme) {
  for (const Lines& lines : {Lines{1, 70'000, 1}, {3, 300, 1}, {2, 50, 7}}) {
    const Array a = random_lines(lines);
    auto* const x = runtime::elements<double>(a);
    const std::int64_t line = lines.count() - 1;
    const std::int64_t first = lines.length - 20;
    x[lines.element(line, first)] = x[lines.element(line, first + 9)] = 1e300;
    const Array values = max(context, a, 1).array;
    const Array positions = argmax(context, a, 1).array;
    const auto accepts = [&](std::int64_t position, double value) {
      runtime::elements<std::int64_t>(positions)[line] = position, runtime::elements<double>(values)[line] = value;
      const CheckExtreme<double> check{
          {x, false, runtime::elements<std::int64_t>(positions)}, lines, runtime::elements<double>(values)};
      return check_on_host(queue, check).worst == 0;
    };
    on_each_instruction_set([&] {
      EXPECT_TRUE(accepts(first, 1e300));
      for (const std::int64_t position : {std::int64_t{0}, first - 1, first + 1, first + 9, lines.length}) {
        EXPECT_FALSE(accepts(position, 1e300)) << position;
      }
      EXPECT_FALSE(accepts(first, 2e300) || accepts(first, NAN) || accepts(3, x[lines.element(line, 3)]));
    });
  }
}

}  // namespace
}  // namespace certa::testing
