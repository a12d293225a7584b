// Arithmetic modulo the Mersenne number M = 2^p - 1. The operands stay on the device, in numbered registers that each
// hold one residue.
#pragma once

#include <gmpxx.h>

#include <memory>
#include <optional>
#include <string>

#include "certa/mersenne.hpp"
#include "mersenne/arithmetic/passes.hpp"

namespace certa::mersenne {

/// Thrown when a check fails. Every register is then unusable until it is loaded again. It is no certa::Error, because
/// the caller is expected to roll back and go on.
struct Fault {
  /// The count to which this fault adds.
  std::int64_t MersenneFaults::* counter;
  std::string description;
  /// A hash of the wrong values. If two tries give the same one, the fault is not a random error of the hardware.
  std::uint64_t signature;
};

/// Operations may be queued, so any call may throw the Fault of an earlier one.
class Arithmetic {
 public:
  virtual ~Arithmetic() = default;

  /// Describes the method, for the report.
  virtual std::string method() const = 0;

  /// Sets a register to a value in [0, M].
  virtual void load(int target, const mpz_class& value) = 0;
  /// Synchronises, and returns a register's value in [0, M).
  virtual mpz_class read(int source) = 0;
  /// Squares a register, and then subtracts 2^subtract_bit if that is given.
  virtual void square(int target, std::optional<std::int64_t> subtract_bit) = 0;
  virtual void multiply(int target, int factor) = 0;
  virtual void copy(int to, int from) = 0;

  /// Waits for the queued work and checks it. Returns the largest round-off error since the last fault.
  virtual double synchronize() = 0;
};

/// The largest distance from an integer that a word of a product may have. Rounding moves a word by at most 0.5, so an
/// error near that may be a larger one that rounded to the wrong integer.
inline constexpr double roundoff_limit = 0.4375;

/// What the exact checksum of the weighted transform (IBDWT) covers. ibdwt_arithmetic.cpp defines that checksum.
enum class ChecksumScope {
  /// Every load and read.
  transfers,
  /// Every squaring too. This follows a single value, so only one register may be used.
  every_squaring,
};

/// Arithmetic by GMP, on the host.
std::unique_ptr<Arithmetic> make_exact_arithmetic(std::int64_t exponent);

/// Arithmetic by Crandall and Fagin's IBDWT, on the device of `passes`.
std::unique_ptr<Arithmetic> make_ibdwt_arithmetic(const Layout& layout, std::unique_ptr<Passes> passes,
                                                  ChecksumScope scope);

/// Runs `inner` in short bursts, with a rest after each, so that a desktop on the same device stays responsive.
std::unique_ptr<Arithmetic> make_polite_arithmetic(std::unique_ptr<Arithmetic> inner);

}  // namespace certa::mersenne
