// The host's copy between a strided array and contiguous row-major memory. The array is copied as planes of two axes. A
// plane's columns are the last axis, and its rows are the other axis with the shortest step in memory. A transposed
// plane is copied in tiles, so that both sides use the whole of each cache line.
#include "runtime/strided_copy_on_host.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "cpu/checksum.hpp"
#include "math/element.hpp"

namespace certa::runtime {
namespace {

/// One axis of the copy, with its steps in bytes in the source and in the destination.
struct Axis {
  std::int64_t length;
  std::int64_t from_step;
  std::int64_t to_step;

  std::int64_t longer_step() const { return std::max(std::abs(from_step), std::abs(to_step)); }
  std::int64_t shorter_step() const { return std::min(std::abs(from_step), std::abs(to_step)); }
};

/// The checksum of the packed side of a gather. It is taken of each piece while that is still in the cache.
struct PackedChecksum {
  /// It is null if no checksum is wanted.
  const char* packed;
  std::uint64_t sum = 0;

  /// `first` is the start of some rows that have just been written.
  void add(const char* first, std::int64_t row_bytes, Axis rows) {
    if (packed == nullptr) {
      return;
    }
    const std::int64_t joined = rows.to_step == row_bytes ? rows.length : 1;
    for (std::int64_t row = 0; row < rows.length; row += joined) {
      const std::int64_t begin = first + row * rows.to_step - packed;
      sum += cpu::checksum(packed, begin, begin + joined * row_bytes);
    }
  }
};

/// `Item` is the bytes of one element.
template <std::int64_t Item>
void copy_plane(const char* from, char* to, Axis rows, Axis columns) {
  // For shorter rows, a call of memcpy costs more than a loop.
  constexpr std::int64_t max_looped_row = 8;
  if (columns.from_step == Item && columns.to_step == Item && columns.length > max_looped_row) {
    for (std::int64_t row = 0; row < rows.length; ++row) {
      std::memcpy(to + row * rows.to_step, from + row * rows.from_step, columns.length * Item);
    }
    return;
  }
  // A tile spans 128 bytes, or two cache lines, down a transposed column. It is 8 columns wide if the plane is
  // transposed, and otherwise takes whole rows.
  constexpr std::int64_t height = 128 / Item;
  const std::int64_t width = rows.shorter_step() < columns.longer_step() ? 8 : columns.length;
  for (std::int64_t top = 0; top < rows.length; top += height) {
    const std::int64_t bottom = std::min(top + height, rows.length);
    for (std::int64_t left = 0; left < columns.length; left += width) {
      const std::int64_t right = std::min(left + width, columns.length);
      for (std::int64_t row = top; row < bottom; ++row) {
        for (std::int64_t column = left; column < right; ++column) {
          std::memcpy(to + row * rows.to_step + column * columns.to_step,
                      from + row * rows.from_step + column * columns.from_step, Item);
        }
      }
    }
  }
}

/// Counts copied elements, and looks for a cancellation once in about a million, whatever the shapes of the pieces that
/// they come in.
class CopiedItemCounter {
 public:
  explicit CopiedItemCounter(const Queue& queue) : queue_(queue) {}

  void after_copying(std::int64_t items) {
    constexpr std::int64_t items_between_polls = 1 << 20;
    items_ += items;
    if (items_ >= items_between_polls) {
      items_ = 0;
      queue_.throw_if_cancelled();
    }
  }

 private:
  const Queue& queue_;
  std::int64_t items_ = 0;
};

/// Copies a plane in blocks, each of which is whole tiles and fits in the second-level cache.
template <std::int64_t Item>
void copy_in_blocks(CopiedItemCounter& counter, PackedChecksum& checksum, const char* from, char* to, Axis rows,
                    Axis columns) {
  constexpr std::int64_t block_bytes = 128 << 10;
  constexpr std::int64_t block_height = 128;
  constexpr std::int64_t block_width = block_bytes / block_height / Item;
  Axis block_rows = rows;
  Axis block_columns = columns;
  for (std::int64_t top = 0; top < rows.length; top += block_height) {
    block_rows.length = std::min(block_height, rows.length - top);
    for (std::int64_t left = 0; left < columns.length; left += block_width) {
      block_columns.length = std::min(block_width, columns.length - left);
      copy_plane<Item>(from + top * rows.from_step + left * columns.from_step,
                       to + top * rows.to_step + left * columns.to_step, block_rows, block_columns);
      checksum.add(to + top * rows.to_step + left * columns.to_step, block_columns.length * Item, block_rows);
      counter.after_copying(block_rows.length * block_columns.length);
    }
  }
}

/// The last two of the `count` axes are the plane.
template <std::int64_t Item>
void copy_planes(CopiedItemCounter& counter, PackedChecksum& checksum, const char* from, char* to, const Axis* axes,
                 std::size_t count) {
  if (count == 2) {
    return copy_in_blocks<Item>(counter, checksum, from, to, axes[0], axes[1]);
  }
  for (std::int64_t i = 0; i < axes->length; ++i) {
    copy_planes<Item>(counter, checksum, from + i * axes->from_step, to + i * axes->to_step, axes + 1, count - 1);
  }
}

}  // namespace

void repack_on_host(const Queue& queue, const Array& array, void* packed, bool scatters, math::SharedSum balance) {
  const std::int64_t item = item_size(array.dtype());
  std::vector<Axis> axes;
  std::int64_t packed_step = array.bytes();
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    const std::int64_t length = array.shape()[axis];
    packed_step /= length;
    if (length > 1) {
      const std::int64_t step = array.strides()[axis] * item;
      axes.push_back(
          {.length = length, .from_step = scatters ? packed_step : step, .to_step = scatters ? step : packed_step});
    }
  }
  while (axes.size() < 2) {
    axes.insert(axes.begin(), {.length = 1, .from_step = 0, .to_step = 0});
  }
  // The plane's rows are the axis, other than the last, with the shortest step on either side. It moves to the last
  // place but one, because `copy_planes` takes the last two axes as the plane.
  const auto row_axis = std::min_element(
      axes.begin(), axes.end() - 1, [](const Axis& a, const Axis& b) { return a.shorter_step() < b.shorter_step(); });
  std::rotate(row_axis, row_axis + 1, axes.end() - 1);
  const auto copy = math::visit_any(array.dtype(), []<class T>(T) { return copy_planes<sizeof(T)>; });
  CopiedItemCounter counter(queue);
  PackedChecksum checksum{.packed = balance.words != nullptr ? static_cast<const char*>(packed) : nullptr};
  copy(counter, checksum, static_cast<const char*>(scatters ? packed : array.address()),
       static_cast<char*>(scatters ? array.address() : packed), axes.data(), axes.size());
  balance.add(-checksum.sum);
}

}  // namespace certa::runtime
