// Reads and validates the checkpoints of the Lucas-Lehmer program CUDALucas, versions 2.03 and 2.06. state.hpp defines
// the shift and the Jacobi check, and arithmetic/layout.hpp the words and weights of the transform (IBDWT).
#include "mersenne/run/cudalucas_checkpoint.hpp"

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <cmath>
#include <cstring>

#include "io/files/whole_file.hpp"
#include "mersenne/arithmetic/layout.hpp"
#include "mersenne/arithmetic/lengths.hpp"
#include "mersenne/arithmetic/numbers.hpp"

namespace certa::mersenne {
namespace {

template <class T>
T field(std::string_view bytes, std::size_t offset) {
  T value{};
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

/// A file of 2.06 is the shifted residue in 32-bit words, and then this.
struct Trailer206 {
  std::uint32_t exponent, length, next_iteration, shift;
  std::uint32_t unused[5];
  std::uint32_t crc;
};

/// A file of 2.03 is this, and then the IBDWT's weighted words as doubles.
struct Header203 {
  std::int32_t exponent, length, next_iteration;
};

Error unusable(const std::string& problem) {
  return {ErrorCode::invalid_input, problem, "Restore an earlier checkpoint."};
}

State state_of(std::int64_t exponent, std::int64_t next_iteration, std::int64_t shift, mpz_class shifted) {
  State state{.exponent = exponent,
              .test = MersenneTest::ll,
              .iteration = next_iteration - 1,
              .shift = shift,
              .shifted = std::make_shared<mpz_class>(reduced(std::move(shifted), exponent)),
              .always_checked = false};
  if (state.iteration < 0 || state.iteration > state.total_iterations() || shift >= exponent) {
    throw unusable(fmt::format("its iteration, {}, or its shift, {}, is impossible", state.iteration, shift));
  }
  if (state.is_stuck()) {
    throw unusable("its residue is 0, 2, -2 or -1");
  }
  return state;
}

bool has_size_of_2_06(std::string_view bytes, std::int64_t exponent) {
  return bytes.size() == (exponent + 31) / 32 * sizeof(std::uint32_t) + sizeof(Trailer206);
}

State decode_2_06(std::string_view bytes, std::int64_t exponent) {
  const std::size_t residue_size = bytes.size() - sizeof(Trailer206);
  const auto trailer = field<Trailer206>(bytes, residue_size);
  // This is CRC-32's polynomial, with no reflection and no inversion.
  boost::crc_optimal<32, 0x04C11DB7, 0, 0, false, false> crc;
  crc.process_bytes(bytes.data(), bytes.size() - sizeof(trailer.crc));
  if (crc.checksum() != trailer.crc) {
    throw unusable("it fails its checksum");
  }
  if (trailer.exponent != exponent) {
    throw unusable("it belongs to another exponent");
  }
  return state_of(exponent, trailer.next_iteration, trailer.shift, from_bytes(bytes.substr(0, residue_size)));
}

/// This format has no checksum. Instead, each word must be a whole number once its weight is removed.
State decode_2_03(std::string_view bytes, std::int64_t exponent, const CancellationPoint& throw_if_cancelled) {
  constexpr int max_word_bits = 30;
  constexpr double max_fraction = 1e-3;
  constexpr std::int64_t words_between_polls = 1 << 18;
  const Header203 header = bytes.size() < sizeof(Header203) ? Header203{} : field<Header203>(bytes, 0);
  const std::int64_t length = header.length;
  const bool fits = length > 0 && bytes.size() == sizeof(header) + length * sizeof(double) &&
                    header.exponent == exponent && exponent / length >= 1 && exponent / length < max_word_bits;
  if (!fits) {
    throw unusable(fmt::format("its {} bytes are no checkpoint of this exponent, of 2.03 or of 2.06", bytes.size()));
  }
  const Layout layout(exponent, length);
  std::vector<std::int32_t> digits(length);
  for (std::int64_t i = 0; i < length; ++i) {
    if (i % words_between_polls == 0) {
      throw_if_cancelled();
    }
    const auto excess = static_cast<double>(length * layout.first_bit(i) - exponent * i);
    const double digit =
        field<double>(bytes, sizeof(header) + i * sizeof(double)) * std::exp2(-excess / static_cast<double>(length));
    if (!(std::fabs(digit) < (1 << max_word_bits) && std::fabs(digit - std::round(digit)) < max_fraction)) {
      throw unusable(fmt::format("its word {} is {}, which is no digit", i, digit));
    }
    digits[i] = static_cast<std::int32_t>(std::lround(digit));
  }
  return state_of(exponent, header.next_iteration, 0, layout.join(digits));
}

}  // namespace

std::array<std::filesystem::path, 2> cudalucas_checkpoints(const std::filesystem::path& directory,
                                                           std::int64_t exponent) {
  return {directory / fmt::format("c{}", exponent), directory / fmt::format("t{}", exponent)};
}

std::optional<State> import_cudalucas(const std::filesystem::path& directory, std::int64_t exponent,
                                      std::int64_t beyond, const std::function<void(const std::string&)>& notice,
                                      const CancellationPoint& throw_if_cancelled) {
  std::string problems;
  for (const std::filesystem::path& path : cudalucas_checkpoints(directory, exponent)) {
    if (!io::is_there(path)) {
      continue;
    }
    try {
      // The limit allows a header and 8 bytes for each word, and a word holds at least one bit.
      const std::string bytes = io::read_whole(path, 8 * std::min(exponent, max_length) + 64);
      State state = has_size_of_2_06(bytes, exponent) ? decode_2_06(bytes, exponent)
                                                      : decode_2_03(bytes, exponent, throw_if_cancelled);
      if (state.iteration <= beyond) {
        return std::nullopt;
      }
      notice(fmt::format("checking CUDALucas's {} by its Jacobi symbol", path.string()));
      if (!run_cancellably([state] { return state.passes_jacobi(); }, throw_if_cancelled)) {
        throw unusable("it fails the Jacobi check, so an iteration before it went wrong");
      }
      return state;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::cancelled) {
        throw;
      }
      const std::string problem = fmt::format("the checkpoint {} cannot be used: {}", path.string(), error.message());
      problems += (problems.empty() ? "" : "; ") + problem;
      notice("warning: " + problem);
    }
  }
  if (!problems.empty() && beyond == 0) {
    throw Error(ErrorCode::invalid_input, problems,
                "Restore an earlier one, or move them away to start the test again.");
  }
  return std::nullopt;
}

}  // namespace certa::mersenne
