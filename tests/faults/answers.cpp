// Turns a workload's results into numbers, and judges them.
#include <algorithm>
#include <cmath>

#include "faults/workloads.hpp"

namespace certa::testing {

Answer answer_of(const std::vector<Array>& results) {
  Answer answer;
  for (const Array& result : results) {
    const auto append = [&]<class T>(T /*element*/) {
      const auto* const first = static_cast<const T*>(result.data());
      const std::size_t count = result.bytes() / sizeof(T);
      answer.insert(answer.end(), first, first + count);
      // Each result has a scale of its own.
      answer.push_back(blank);
    };
    switch (result.dtype()) {
      case DType::int32: append(std::int32_t{}); break;
      case DType::int64: append(std::int64_t{}); break;
      case DType::float32:
      case DType::complex64: append(float{}); break;
      default: append(double{});
    }
  }
  return answer;
}

Answer Workload::expected() const {
  Context cpu({.device = Device::cpu(), .threads = 1});
  return answer_of(needs_gpu() ? std::vector{Array::from(known_answer)} : prepare({})(cpu));
}

bool Workload::accepts(const Answer& found, std::span<const double> expected) const {
  if (found.size() != expected.size()) {
    return false;
  }
  double largest = 0;
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::isnan(expected[i])) {
      if (worst > tolerance * largest) {
        return false;
      }
      largest = worst = 0;
    } else {
      largest = std::max(largest, std::fabs(expected[i]));
      worst = std::max(worst, std::fmin(std::fabs(found[i] - expected[i]), HUGE_VAL));
    }
  }
  return true;
}

}  // namespace certa::testing
