#include <fmt/compile.h>

#include "cpu/thread_pool.hpp"
#include "io/atomic_file.hpp"
#include "io/matrix_market.hpp"
#include "math/any_array.hpp"
#include "runtime/queue.hpp"

namespace certa::io {
namespace {

/// Single precision is widened first, so that reading the file gives the same numbers.
template <class T>
std::string lines_of(const Array& rows, const Array& columns, const Array& values, std::int64_t begin,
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
                       const Array& columns, const Array& values) {
  constexpr std::int64_t run = 1 << 15;
  const std::int64_t count = values.size();
  const auto format = math::visit_numeric(values.dtype(), []<class T>(T) { return &lines_of<T>; });
  const char* const field = runtime::is_complex(values.dtype())   ? "complex"
                            : runtime::is_integer(values.dtype()) ? "integer"
                                                                  : "real";
  AtomicFile file(path);
  file.write(fmt::format("%%MatrixMarket matrix coordinate {} general\n{} {} {}\n", field, shape[0], shape[1], count));
  for (std::int64_t first = 0; first < count; first += threads * run) {
    std::vector<std::string> texts(std::min<std::int64_t>(threads, (count - first + run - 1) / run));
    cpu::parallel_for(threads, std::ssize(texts), [&](std::int64_t piece) {
      texts[piece] = format(rows, columns, values, first + piece * run, std::min(count, first + (piece + 1) * run));
    });
    for (const std::string& text : texts) {
      file.write(text);
    }
  }
  file.commit();
}

}  // namespace certa::io
