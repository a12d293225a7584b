#include "cva/lattice.hpp"

namespace certa::xva {

Lattice::Lattice(const Model& model, const std::vector<double>& dates, std::uint64_t seed)
    : model_(model),
      seed_(seed),
      dates_(static_cast<int>(dates.size())),
      times_(dates),
      directions_(sobol_directions(std::min((dates_ - 1) * model.factors(), most_sobol_dimensions))) {
  for (const BridgeStep& step : brownian_bridge({dates.begin() + 1, dates.end()})) {
    steps_.push_back({step.at + 1, step.left + 1, step.right < 0 ? -1 : step.right + 1, 0});
  }
}

std::pair<int, int> Lattice::days_before(int date) const {
  return {static_cast<int>(std::floor((times_[date - 1] + 4 * tie) * days_per_year)) + 1,
          static_cast<int>(std::ceil((times_[date] - 4 * tie) * days_per_year)) - 1};
}

Lattice::Nearest Lattice::nearest(double time) const {
  // Noon must round one way, however its time was computed.
  time += tie;
  const int date = std::max(count_before(dates_ - 1, [&](int i) { return times_[i] < time; }), 1);
  const int closer = time - times_[date - 1] < times_[date] - time ? date - 1 : date;
  const auto [first, last] = days_before(date);
  const int day = std::min(std::max(static_cast<int>(std::lround(time * days_per_year)), first), last);
  return first <= last && std::fabs(day / days_per_year - time) < std::fabs(times_[closer] - time) ? Nearest{date, day}
                                                                                                   : Nearest{closer, 0};
}

int Lattice::find(double time) const {
  const auto [date, day] = nearest(time);
  const auto known = day_nodes_.find(day);
  return day == 0 ? date : known == day_nodes_.end() ? -1 : known->second;
}

int Lattice::add(double time) {
  if (const int known = find(time); known >= 0) {
    return known;
  }
  const auto [date, day] = nearest(time);
  auto [first, last] = days_before(date);
  for (int left = date - 1, right = date;;) {
    const int middle = (first + last) / 2;
    const auto [place, is_new] = day_nodes_.emplace(middle, times_.size());
    const int node = place->second;
    if (is_new) {
      times_.push_back(middle / days_per_year);
      steps_.push_back({node, left, right, middle});
    }
    if (middle == day) {
      return node;
    }
    (middle < day ? left : right) = node;
    (middle < day ? first : last) = middle < day ? middle + 1 : middle - 1;
  }
}

void Lattice::fill_matrices(int position) {
  const Step step = steps_[position];
  const int n = model_.factors();
  double* const pull = &matrices_[std::int64_t{position} * 2 * n * n];
  const SquareMatrix before = model_.covariance(times_[step.left], times_[step.at]);
  // The root of the joint covariance of the move across the span and the move to this node gives both matrices.
  const SquareMatrix after = step.right < 0 ? SquareMatrix() : model_.covariance(times_[step.at], times_[step.right]);
  SquareMatrix joint(4 * n * n);
  const auto place = [n](int row, int column) { return row * 2 * n + column; };
  for (int cell = 0; cell < n * n; ++cell) {
    joint[place(n + cell / n, n + cell % n)] = before[cell];
    if (step.right >= 0) {
      joint[place(n + cell / n, cell % n)] = before[cell];
      joint[place(cell / n, cell % n)] = before[cell] + after[cell];
    }
  }
  const SquareMatrix root = cholesky(joint, 2 * n);
  for (int row = 0; row < n; ++row) {
    std::copy_n(&root[place(n + row, n)], n, pull + (n + row) * n);
    for (int column = n - 1; column >= 0; --column) {
      double rest = root[place(n + row, column)];
      for (int k = column + 1; k < n; ++k) {
        rest -= pull[row * n + k] * root[place(k, column)];
      }
      pull[row * n + column] = root[place(column, column)] > 0 ? rest / root[place(column, column)] : 0;
    }
  }
  const SquareMatrix total = model_.covariance(0, times_[step.at]);
  for (int currency = 0; currency < model_.currencies(); ++currency) {
    moments_[step.at * model_.currencies() + currency] = model_.moments(total, currency);
  }
}

void Lattice::finish(int threads) {
  const int count = static_cast<int>(steps_.size());
  matrices_.resize(steps_.size() * 2 * model_.factors() * model_.factors());
  moments_.resize(times_.size() * model_.currencies());
  for_blocks(threads, count, 64, [&](std::int64_t position) { fill_matrices(static_cast<int>(position)); });

  std::vector<int> depths(times_.size());
  for (const Step& step : steps_) {
    depths[step.at] = 1 + std::max(depths[step.left], depths[std::max(step.right, 0)]);
  }
  for (int depth = 1; std::ssize(order_) < count; ++depth) {
    for (int position = 0; position < count; ++position) {
      if (depths[steps_[position].at] == depth) {
        order_.push_back(position);
      }
    }
    depth_ends_.push_back(static_cast<int>(order_.size()));
  }
}

Lattice::Placed Lattice::place(Arena& arena, std::int64_t stride) const {
  const States states{arena.make<double>(states_per_path() * stride), stride, arena.place(moments_),
                      model_.currencies()};
  arena.worker().zero(states.values, model_.factors() * stride * sizeof(double));
  const Step* const steps = arena.place(steps_);
  return {{states, steps, arena.place(directions_), seed_, 0, 0},
          {states, steps, arena.place(matrices_), arena.place(order_), 0}};
}

void Lattice::simulate(const Runner& runner, Placed placed, std::int64_t first_path, std::int64_t paths) const {
  const int n = model_.factors();
  placed.draw.first_path = first_path;
  placed.draw.paths = placed.take.paths = paths;
  runner.run(placed.draw, std::ssize(steps_) * paths, 100 * n);
  int done = 0;
  for (const int end : depth_ends_) {
    runner.run(placed.take, (end - done) * paths, 4 * n * n);
    placed.take.order += end - done;
    done = end;
  }
}

States Lattice::path(std::int64_t index, std::vector<double>& storage) const {
  storage.assign(states_per_path(), 0);
  const States states{storage.data(), 1, moments_.data(), model_.currencies()};
  const DrawNormals draw{states, steps_.data(), directions_.data(), seed_, index, 1};
  const TakeSteps take{states, steps_.data(), matrices_.data(), order_.data(), 1};
  for (std::int64_t i = 0; i < std::ssize(steps_); ++i) {
    draw(order_[i]);
    take(i);
  }
  return states;
}

}  // namespace certa::xva
