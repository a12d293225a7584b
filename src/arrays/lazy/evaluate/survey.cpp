// See survey.hpp.
#include "arrays/lazy/evaluate/survey.hpp"

namespace certa::arrays::lazy {
namespace {

/// A compiled kernel has room for a quarter as many arrays as this, so an array counts for four instructions.
constexpr int max_weight = 88;
constexpr int weight_of_array = 4;
/// A cut costs a pass over memory and the memory itself, and only large kernels are worth compiling.
constexpr std::int64_t min_size_to_cut = 1 << 17;
constexpr std::int64_t max_bytes_to_cut = 256 << 20;

}  // namespace

Survey::Survey(std::span<const std::shared_ptr<Value>> roots, std::pmr::memory_resource& memory) : uses_(&memory) {
  for (const std::shared_ptr<Value>& root : roots) {
    visit(root);
  }
}

int Survey::visit(const std::shared_ptr<Value>& value) {
  if (value->kind == Kind::constant || value->kind == Kind::positions) {
    return 1;
  }
  if (value->is_ready() || value->size == 0) {
    return weight_of_array;
  }
  if (uses_[value.get()]++ > 0) {
    return 0;
  }
  int weight = 1;
  for (const View& operand : value->operands) {
    weight += visit(operand.value);
  }
  const bool is_cut = weight > max_weight && value->size >= min_size_to_cut && value->bytes() <= max_bytes_to_cut;
  if (is_cut) {
    cuts_.push_back(&value);
  }
  return is_cut || value->kind == Kind::reduce || value->kind == Kind::call ? weight_of_array : weight;
}

}  // namespace certa::arrays::lazy
