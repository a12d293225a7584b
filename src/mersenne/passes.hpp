// The passes over memory that a back end provides. The words, packed in pairs, form a matrix in
// row-major order. A residue at rest is weighted, and transformed down its columns. A squaring is then
// one pass along the rows (forward, square, inverse) and one down the columns (inverse, carry, forward).
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mersenne/layout.hpp"
#include "runtime/executor.hpp"

namespace certa::mersenne {

inline constexpr std::int64_t longest_length = 96 << 20;

/// Registers are numbered from 0. Work may be queued until `collect`.
class Passes {
 public:
  virtual ~Passes() = default;

  /// The most column passes between calls of `collect`.
  static constexpr int max_records = 512;

  virtual std::string shape() const = 0;

  /// The digits that `load` jobs read and `read` jobs write.
  virtual void put_digits(std::span<const std::int32_t> digits) = 0;
  virtual void get_digits(std::span<std::int32_t> digits) = 0;

  virtual void square_rows(int target) = 0;
  virtual void multiply_rows(int target, int factor) = 0;
  virtual void columns(int target, const ColumnJob& job) = 0;
  virtual void copy(int to, int from) = 0;

  /// Waits, and returns a record for each column pass since the last call.
  virtual std::vector<PassRecord> collect() = 0;

  /// A register's memory, on the back end's device.
  virtual std::span<std::byte> memory(int target) = 0;
};

/// The transform lengths in words, in rising order.
std::vector<std::int64_t> cpu_lengths();
std::unique_ptr<Passes> make_cpu_passes(runtime::Executor& executor, const Layout& layout, int registers);

}  // namespace certa::mersenne
