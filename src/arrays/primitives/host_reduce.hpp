// The host's loops for reductions. They keep the order of reduce_tasks.hpp, and read memory as it lies.
#pragma once

#include "arrays/primitives/host_extreme.hpp"
#include "arrays/primitives/reduce_tasks.hpp"
#include "arrays/primitives/sum_lanes.hpp"
#include "cpu/vectorised.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::primitives {

inline constexpr int max_columns = 256;

/// A chunk of the elements is rows of `lanes * inner` neighbours, and each column is one lane of one line. A panel is
/// up to `max_columns` of them, which are accumulated side by side.
template <class T, class Fold>
class Panels {
 public:
  explicit Panels(const ReduceLevel<Fold>& level)
      : level_(level), per_chunk_((level.lines.inner + max_columns - 1) / max_columns) {}

  std::int64_t count() const { return level_.lines.outer * level_.chunks * per_chunk_; }

  void reduce(std::int64_t begin, std::int64_t end) const {
    Columns columns{};
    for (int lane = 1; lane < level_.lanes; ++lane) {
      std::fill_n(columns.lane + lane * level_.lines.inner, level_.lines.inner, lane);
    }
    for (std::int64_t panel = begin; panel < end; ++panel) {
      const std::int64_t chunk = per_chunk_ == 1 ? panel : panel / per_chunk_;
      reduce_panel(chunk, (panel - chunk * per_chunk_) * max_columns, columns);
    }
  }

 private:
  using State = typename ReduceLevel<Fold>::State;
  /// Rows that are added between loading a column's state and storing it.
  static constexpr int rows_at_once = 8;

  struct Columns {
    State total[max_columns];
    std::int64_t lane[max_columns];
  };

  template <int Rows>
  void add_rows(std::int64_t element, std::int64_t position, int width, Columns& columns) const {
    const ReduceLevel<Fold> level = level_;
    for (int column = 0; column < width; ++column) {
      State total = columns.total[column];
      CERTA_UNROLL
      for (int row = 0; row < Rows; ++row) {
        total.merge({level.fold.term(element + row * level.lanes * level.lines.inner + column,
                                     position + row * level.lanes + columns.lane[column]),
                     level.stamp});
      }
      columns.total[column] = total;
    }
  }

  /// Adds the first of `rows` whole rows to empty columns, in the fastest way for the fold. Returns how many.
  int start(std::int64_t element, std::int64_t position, int rows, int width, Columns& columns) const {
    const std::int64_t stride = level_.lanes * level_.lines.inner;
    if (rows < rows_at_once) {
      return 0;
    }
    if constexpr (std::is_same_v<Fold, Extreme<T>>) {
      T leaders[max_columns];
      Bits<T> leading_rows[max_columns];
      lead_columns(level_.fold, element, stride, rows, width, leaders, leading_rows);
      for (int column = 0; column < width; ++column) {
        const auto row = static_cast<std::int64_t>(leading_rows[column]);
        columns.total[column] = {
            {order_key(leaders[column], level_.fold.is_least), position + row * level_.lanes + columns.lane[column]},
            level_.stamp * rows};
      }
      return rows;
    } else {
      if constexpr (std::is_floating_point_v<T> && std::is_same_v<Fold, PlainSum<T>>) {
        if (level_.lanes == full_lanes && level_.lines.inner == 1) {
          sum_chunk({const_cast<T*>(level_.fold.x + element), dtype_of<T>()}, rows, level_.fold.weight(),
                    columns.total);
          std::for_each_n(columns.total, width, [&](State& total) { total.stamp = level_.stamp * rows; });
          return rows;
        }
      }
      int row = 0;
      for (; row + rows_at_once <= rows; row += rows_at_once) {
        add_rows<rows_at_once>(element + row * stride, position + row * level_.lanes, width, columns);
      }
      return row;
    }
  }

  void reduce_panel(std::int64_t chunk, std::int64_t first_line, Columns& columns) const {
    const auto [outer_count, length, inner] = level_.lines;
    const int lanes = level_.lanes;
    const int lines = static_cast<int>(std::min<std::int64_t>(inner - first_line, max_columns));
    const std::int64_t outer = level_.chunks == 1 ? chunk : chunk / level_.chunks;
    const std::int64_t origin = outer * length * inner + first_line;
    std::int64_t position = (chunk - outer * level_.chunks) * lanes * level_.steps;
    const std::int64_t end = std::min(position + lanes * level_.steps, length);
    std::fill_n(columns.total, lanes * lines, State{});
    position += lanes * start(origin + position * inner, position, static_cast<int>(end - position) / lanes,
                              lanes * lines, columns);
    for (; position < end; position += lanes) {
      add_rows<1>(origin + position * inner, position, std::min<std::int64_t>(lanes, end - position) * lines, columns);
    }
    for (int half = lanes / 2; half > 0; half /= 2) {
      for (int column = 0; column < half * lines; ++column) {
        columns.total[column].merge(columns.total[column + half * lines]);
      }
    }
    std::copy_n(columns.total, lines, level_.states + chunk * inner + first_line);
  }

  const ReduceLevel<Fold>& level_;
  std::int64_t per_chunk_;
};

template <class T, class Fold>
void reduce_on_host(const runtime::Queue& queue, const ReduceLevel<Fold>& level) {
  const std::int64_t chunk = std::min<std::int64_t>(level.lanes * level.steps, level.lines.length);
  if (level.below != nullptr) {
    return queue.for_each(level.lines.count() * level.chunks, chunk, level);
  }
  const Panels<T, Fold> panels(level);
  queue.for_ranges(panels.count(), chunk * std::min<std::int64_t>(level.lines.inner, max_columns),
                   [&](std::int64_t begin, std::int64_t end) { cpu::vectorised([&] { panels.reduce(begin, end); }); });
}

}  // namespace certa::arrays::primitives
