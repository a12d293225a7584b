// The file of the residues that a proof needs. After a header, it has a slot for each of the 2^power - 1 points, the
// iterations that format.hpp defines. A slot holds the residue, its iteration and its CRC-32.
#include "mersenne/proof/residue_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/files/digest.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/proof/format.hpp"

namespace certa::mersenne {
namespace {

constexpr std::array<char, 8> magic{'C', 'E', 'R', 'T', 'A', '-', 'P', 'R'};
constexpr std::int64_t format_version = 1;

struct Header {
  std::array<char, 8> magic;
  std::int64_t version, exponent, power;
};

/// This follows each residue, and is written last.
struct ResidueTrailer {
  std::uint32_t iteration, crc;
  bool operator==(const ResidueTrailer&) const = default;
};

template <class T>
std::span<char> bytes_of(T& object) {
  return {reinterpret_cast<char*>(&object), sizeof(T)};
}

ResidueTrailer trailer_for(std::int64_t point, std::string_view bytes) {
  return {.iteration = static_cast<std::uint32_t>(point), .crc = io::crc32(bytes)};
}

}  // namespace

std::int64_t ResidueFile::size_for(std::int64_t exponent, int power) {
  return static_cast<std::int64_t>(sizeof(Header) +
                                   ((1U << power) - 1) * (residue_bytes(exponent) + sizeof(ResidueTrailer)));
}

int ResidueFile::power_of(const std::filesystem::path& path, std::int64_t exponent) {
  Header header{};
  if (io::is_there(path)) {
    platform::File::open(path).read(bytes_of(header));
  }
  if (header.magic == magic && header.version > format_version) {
    throw Error(ErrorCode::unsupported,
                fmt::format("{} has format version {}, and this certa reads up to {}", path.string(), header.version,
                            format_version),
                "Use the certa that wrote it, or a later one.");
  }
  // The whole space is reserved at the start, so the size gives the power even if the header is damaged. Each residue
  // has its own checksum.
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(path, absent);
  for (int power = 1; power <= highest_proof_power(exponent); ++power) {
    if (std::cmp_equal(size, size_for(exponent, power))) {
      return power;
    }
  }
  const bool is_header_usable = header.magic == magic && header.exponent == exponent && header.power >= 1 &&
                                header.power <= highest_proof_power(exponent);
  return is_header_usable ? static_cast<int>(header.power) : 0;
}

ResidueFile::ResidueFile(const std::filesystem::path& path, std::int64_t exponent, int power)
    : exponent_(exponent), points_(proof_points(exponent, power)), file_(platform::File::update(path)) {
  if (power_of(path, exponent) != power) {
    file_.truncate(0);
    file_.reserve(size_for(exponent, power));
  }
  Header header{.magic = magic, .version = format_version, .exponent = exponent, .power = power};
  file_.write_at(0, {bytes_of(header).data(), sizeof(header)});
  file_.sync();
}

std::int64_t ResidueFile::offset_of(std::int64_t point) const {
  const std::size_t place = std::ranges::lower_bound(points_, point) - points_.begin();
  return static_cast<std::int64_t>(sizeof(Header) + place * (residue_bytes(exponent_) + sizeof(ResidueTrailer)));
}

std::optional<Error> ResidueFile::store(std::vector<State> states) {
  return writer_.start([this, states = std::move(states)] {
    for (const State& state : states) {
      std::string bytes = to_bytes(state.residue(), exponent_);
      ResidueTrailer trailer = trailer_for(state.iteration, bytes);
      file_.write_at(offset_of(state.iteration), bytes.append(bytes_of(trailer).data(), sizeof(trailer)));
    }
    file_.sync();
  });
}

bool ResidueFile::was_stored(std::int64_t point) {
  writer_.finish();
  ResidueTrailer trailer{};
  file_.read_at(offset_of(point) + residue_bytes(exponent_), bytes_of(trailer));
  return trailer.iteration == point;
}

std::optional<mpz_class> ResidueFile::read(std::int64_t point) {
  writer_.finish();
  std::string bytes(residue_bytes(exponent_), '\0');
  ResidueTrailer trailer{};
  file_.read_at(offset_of(point), bytes);
  file_.read_at(offset_of(point) + bytes.size(), bytes_of(trailer));
  return trailer == trailer_for(point, bytes) ? std::optional(from_bytes(bytes)) : std::nullopt;
}

}  // namespace certa::mersenne
