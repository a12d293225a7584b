// The residues that a proof needs, in one file whose space is reserved at the start. format.hpp defines a proof's
// power, and its points, the iterations whose residues are kept.
#pragma once

#include "mersenne/run/background.hpp"
#include "mersenne/run/state.hpp"
#include "platform/file.hpp"

namespace certa::mersenne {

class ResidueFile {
 public:
  static std::int64_t size_for(std::int64_t exponent, int power);
  /// The power of the file at `path`, or 0 if it is absent or its power is unknown. A later format is an error.
  static int power_of(const std::filesystem::path& path, std::int64_t exponent);

  /// Opens the file, or makes it afresh if it has another power. Throws io_error if there is no room.
  ResidueFile(const std::filesystem::path& path, std::int64_t exponent, int power);

  const std::vector<std::int64_t>& points() const { return points_; }

  /// Writes on another thread, once the previous write has ended. Returns the previous write's failure.
  std::optional<Error> store(std::vector<State> states);
  /// Whether a write of that point reached its end. Its contents go unchecked.
  bool was_stored(std::int64_t point);
  /// Returns nothing if the residue is absent or damaged.
  std::optional<mpz_class> read(std::int64_t point);

 private:
  std::int64_t offset_of(std::int64_t point) const;

  std::int64_t exponent_;
  std::vector<std::int64_t> points_;
  platform::File file_;
  /// It is declared last, so that its write ends before the file is closed.
  BackgroundWriter writer_;
};

}  // namespace certa::mersenne
