// The host's copy between a strided array and contiguous row-major memory. The array is copied as planes of two axes. A
// plane's columns are the last axis, and its rows are the other axis with the shortest step in memory. A transposed
// plane is copied in tiles, so that both sides use the whole of each cache line.
#include "runtime/strided_copy_on_host.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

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

/// `Item` is the bytes of one element.
template <std::int64_t Item>
void copy_plane(const char* from, char* to, Axis rows, Axis columns) {
  if (columns.from_step == Item && columns.to_step == Item && columns.length > 8) {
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

/// Copies a plane in bands of rows, or of columns if it is wide, and polls for a cancellation before each band.
template <std::int64_t Item>
void copy_in_bands(const Queue& queue, const char* from, char* to, Axis rows, Axis columns) {
  constexpr std::int64_t band_items = 1 << 20;
  if (rows.length * columns.length <= band_items) {
    return copy_plane<Item>(from, to, rows, columns);
  }
  const bool splits_rows = rows.length >= columns.length || rows.length >= 256;
  Axis& split = splits_rows ? rows : columns;
  const std::int64_t length = split.length;
  const std::int64_t band = std::max<std::int64_t>(band_items / (splits_rows ? columns : rows).length, 128);
  for (std::int64_t first = 0; first < length; first += band) {
    queue.throw_if_cancelled();
    split.length = std::min(band, length - first);
    copy_plane<Item>(from + first * split.from_step, to + first * split.to_step, rows, columns);
  }
}

template <std::int64_t Item>
void copy_planes(const Queue& queue, const char* from, char* to, const Axis* axes, std::size_t count) {
  if (count == 2) {
    return copy_in_bands<Item>(queue, from, to, axes[0], axes[1]);
  }
  for (std::int64_t i = 0; i < axes->length; ++i) {
    if (i % 64 == 63) {
      queue.throw_if_cancelled();
    }
    copy_planes<Item>(queue, from + i * axes->from_step, to + i * axes->to_step, axes + 1, count - 1);
  }
}

}  // namespace

void repack_on_host(const Queue& queue, const Array& array, void* packed, bool scatters) {
  const std::int64_t item = item_size(array.dtype());
  std::vector<Axis> axes;
  std::int64_t packed_step = array.bytes();
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    const std::int64_t length = array.shape()[axis];
    packed_step /= length;
    if (length > 1) {
      const std::int64_t step = array.strides()[axis] * item;
      axes.push_back({length, scatters ? packed_step : step, scatters ? step : packed_step});
    }
  }
  while (axes.size() < 2) {
    axes.insert(axes.begin(), {1, 0, 0});
  }
  // The plane's rows are the axis, other than the last, with the shortest step on either side. It moves to the last
  // place but one, because `copy_planes` takes the last two axes as the plane.
  const auto closest = std::min_element(
      axes.begin(), axes.end() - 1, [](const Axis& a, const Axis& b) { return a.shorter_step() < b.shorter_step(); });
  std::rotate(closest, closest + 1, axes.end() - 1);
  const auto copy =
      item <= 4 ? (item == 1 ? copy_planes<1> : copy_planes<4>) : (item == 8 ? copy_planes<8> : copy_planes<16>);
  copy(queue, static_cast<const char*>(scatters ? packed : array.data()),
       static_cast<char*>(scatters ? array.data() : packed), axes.data(), axes.size());
}

}  // namespace certa::runtime
