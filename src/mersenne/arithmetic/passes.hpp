// The passes over memory that make up one IBDWT squaring. Each device implements them.
//
// The N weighted words (layout.hpp) are packed in pairs as N / 2 complex numbers, which form a matrix in row-major
// order. Their FFT is done by the four-step method: FFTs down the columns, twiddle factors, and FFTs along the rows.
// Between operations a register holds its residue weighted and already transformed down the columns. So a squaring
// takes two passes over memory:
//
//   row pass      forward FFT of each row, pointwise square (spectrum.hpp), inverse FFT of each row
//   column pass   inverse FFT of each column, rounding and carries (carry.hpp), forward FFT of each column
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mersenne/arithmetic/layout.hpp"

namespace certa::mersenne {

/// Registers are numbered from 0. Work may be queued until `collect_records`. Any call that waits for the device may
/// throw check_failed, as when a kernel did not run.
class Passes {
 public:
  virtual ~Passes() = default;

  /// The most column passes between two calls of `collect_records`.
  static constexpr int max_records = 512;

  /// The matrix's shape and the number of passes, for the report.
  virtual std::string description() const = 0;

  /// These two transfer the device's buffer of digits, which a `load` job reads and a `read` job writes.
  virtual void upload_digits(std::span<const std::int32_t> digits) = 0;
  virtual void download_digits(std::span<std::int32_t> digits) = 0;

  virtual void square_rows(int target) = 0;
  virtual void multiply_rows(int target, int factor) = 0;
  virtual void run_columns(int target, const ColumnJob& job) = 0;
  virtual void copy(int to, int from) = 0;

  /// Waits, and returns a record for each column pass since the last call.
  virtual std::vector<PassRecord> collect_records() = 0;
  /// Forgets the passes whose records were not collected. It must be called after check_failed.
  virtual void reset() = 0;

  /// A register's memory on the device, into which the tests inject faults.
  virtual std::span<std::byte> register_memory(int target) = 0;
};

}  // namespace certa::mersenne
