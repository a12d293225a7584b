// One walk over the pending values of an evaluation, before its kernels are planned.
#pragma once

#include <memory_resource>
#include <unordered_map>

#include "arrays/lazy/graph/value.hpp"

namespace certa::arrays::lazy {

class Survey {
 public:
  Survey(std::span<const std::shared_ptr<Value>> roots, std::pmr::memory_resource& memory);

  /// Whether an array of the user's, or a value outside this evaluation, refers to the pending value.
  bool has_other_users(const std::shared_ptr<Value>& value) const {
    const auto found = uses_.find(value.get());
    return found == uses_.end() || value.use_count() > found->second;
  }

  /// The values at which long expressions on large arrays are to end a kernel, each after those that it depends on. The
  /// pieces are short enough for a GPU to compile, and the pieces of a loop are alike, so it compiles only a few.
  const std::vector<const std::shared_ptr<Value>*>& cuts() const { return cuts_; }

 private:
  /// Returns the weight that the value adds to the kernel of its user, which is about a count of instructions.
  int visit(const std::shared_ptr<Value>& value);

  std::pmr::unordered_map<const Value*, long> uses_;
  std::vector<const std::shared_ptr<Value>*> cuts_;
};

}  // namespace certa::arrays::lazy
