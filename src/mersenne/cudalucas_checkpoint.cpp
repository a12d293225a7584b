#include "mersenne/cudalucas_checkpoint.hpp"

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <cmath>
#include <cstring>

#include "io/whole_file.hpp"
#include "mersenne/arithmetic.hpp"
#include "mersenne/numbers.hpp"

namespace certa::mersenne {
namespace {

template <class T>
T field(std::string_view bytes, std::size_t offset) {
  T value{};
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

void require(bool holds, const std::string& problem) {
  if (!holds) {
    throw Error(ErrorCode::invalid_input, problem, "");
  }
}

/// The file holds the number of the next iteration.
State state_of(std::int64_t exponent, std::int64_t next, std::int64_t shift, mpz_class shifted) {
  const State state{exponent,
                    MersenneTest::ll,
                    next - 1,
                    shift,
                    std::make_shared<mpz_class>(reduced(std::move(shifted), exponent)),
                    0,
                    {},
                    false};
  require(next >= 1 && state.iteration <= state.total_iterations() && shift < exponent,
          fmt::format("its iteration, {}, or its shift, {}, is impossible", next - 1, shift));
  require(!state.is_stuck(), "its residue is 0, 2, -2 or -1");
  return state;
}

/// The shifted residue, and then ten words: p, length, next iteration, shift, five others and a CRC.
State decode_2_06(std::string_view bytes, std::int64_t exponent) {
  const std::size_t end = bytes.size() - 40;
  boost::crc_optimal<32, 0x04C11DB7, 0, 0, false, false> crc;
  crc.process_bytes(bytes.data(), bytes.size() - 4);
  require(crc.checksum() == field<std::uint32_t>(bytes, end + 36), "it fails its checksum");
  require(field<std::uint32_t>(bytes, end) == exponent, "it belongs to another exponent");
  return state_of(exponent, field<std::uint32_t>(bytes, end + 8), field<std::uint32_t>(bytes, end + 12),
                  from_bytes(bytes.substr(0, end)));
}

/// p, length, next iteration, and then the weighted digits. With no checksum, their being whole numbers must serve.
State decode_2_03(std::string_view bytes, std::int64_t exponent) {
  const std::int64_t length = bytes.size() < 12 ? 0 : field<std::int32_t>(bytes, 4);
  require(length > 0 && std::ssize(bytes) == 12 + 8 * length && field<std::int32_t>(bytes, 0) == exponent &&
              exponent / length >= 1 && exponent / length < 30,
          fmt::format("its {} bytes are no checkpoint of this exponent, of 2.03 or of 2.06", bytes.size()));
  const Layout layout(exponent, length);
  std::vector<std::int32_t> digits(length);
  for (std::int64_t i = 0; i < length; ++i) {
    const auto excess = static_cast<double>(length * layout.first_bit(i) - exponent * i);
    const double digit = field<double>(bytes, 12 + 8 * i) * std::exp2(-excess / static_cast<double>(length));
    if (!(std::fabs(digit) < 0x1p30 && std::fabs(digit - std::round(digit)) < 1e-3)) {
      require(false, fmt::format("its word {} is {}, which is no digit", i, digit));
    }
    digits[i] = static_cast<std::int32_t>(std::lround(digit));
  }
  return state_of(exponent, field<std::int32_t>(bytes, 8), 0, layout.join(digits));
}

}  // namespace

std::array<std::filesystem::path, 2> cudalucas_checkpoints(const std::filesystem::path& directory,
                                                           std::int64_t exponent) {
  return {directory / fmt::format("c{}", exponent), directory / fmt::format("t{}", exponent)};
}

std::optional<State> import_cudalucas(const std::filesystem::path& directory, std::int64_t exponent,
                                      std::int64_t beyond, const std::function<void(const std::string&)>& notice) {
  std::string problems;
  for (const std::filesystem::path& path : cudalucas_checkpoints(directory, exponent)) {
    if (!io::is_there(path)) {
      continue;
    }
    try {
      const std::string bytes = io::read_whole(path, 8 * std::min(exponent, longest_length) + 64);
      State state = (std::ssize(bytes) == 4 * ((exponent + 31) / 32 + 10) ? decode_2_06 : decode_2_03)(bytes, exponent);
      if (state.iteration <= beyond) {
        return std::nullopt;
      }
      notice(fmt::format("checking CUDALucas's {} by its Jacobi symbol", path.string()));
      require(state.passes_jacobi(), "it fails the Jacobi check, so an iteration before it went wrong");
      return state;
    } catch (const Error& error) {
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
