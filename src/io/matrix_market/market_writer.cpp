// Writes a sparse matrix as a Matrix Market coordinate file. The threads format a chunk of entries each.
#include <fmt/compile.h>

#include "cpu/thread_pool.hpp"
#include "io/files/atomic_file.hpp"
#include "io/matrix_market/market_lines.hpp"
#include "io/matrix_market/matrix_market.hpp"
#include "math/any_array.hpp"
#include "runtime/arrays.hpp"

namespace certa::io {
namespace {

/// Single precision is widened first, so that reading the file gives the same numbers.
template <class T>
std::string format_entries(const Array& rows, const Array& columns, const Array& values, std::int64_t begin,
                           std::int64_t end) {
  fmt::memory_buffer text;
  for (std::int64_t k = begin; k < end; ++k) {
    const math::Wide<T> value = math::widen(runtime::elements<T>(values)[k]);
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {} "), runtime::elements<std::int32_t>(rows)[k] + 1,
                   runtime::elements<std::int32_t>(columns)[k] + 1);
    if constexpr (math::is_complex_type<T>) {
      fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {}\n"), value.re, value.im);
    } else {
      fmt::format_to(fmt::appender(text), FMT_COMPILE("{}\n"), value);
    }
  }
  return fmt::to_string(text);
}

}  // namespace

void write_coordinates(const std::filesystem::path& path, int threads, const Shape& shape, const Array& rows,
                       const Array& columns, const Array& values, const std::function<void()>& throw_if_cancelled) {
  constexpr std::int64_t chunk_entries = 1 << 15;
  const std::int64_t count = values.size();
  const auto format = math::visit_numeric(values.dtype(), []<class T>(T) { return &format_entries<T>; });
  const std::string_view field = base::name_of(market_field_of(values.dtype()));
  AtomicFile file(path);
  file.write(fmt::format("%%MatrixMarket matrix coordinate {} general\n{} {} {}\n", field, shape[0], shape[1], count));
  for (std::int64_t first = 0; first < count; first += threads * chunk_entries) {
    throw_if_cancelled();
    std::vector<std::string> texts(
        std::min<std::int64_t>(threads, (count - first + chunk_entries - 1) / chunk_entries));
    cpu::parallel_for(threads, std::ssize(texts), [&](std::int64_t chunk) {
      texts[chunk] = format(rows, columns, values, first + chunk * chunk_entries,
                            std::min(count, first + (chunk + 1) * chunk_entries));
    });
    for (const std::string& text : texts) {
      file.write(text);
    }
  }
  file.commit();
}

}  // namespace certa::io
