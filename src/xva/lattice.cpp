#include "xva/lattice.hpp"

#include <numeric>

namespace certa::xva {

Lattice::Lattice(const Model& model, const std::vector<double>& dates, std::uint64_t seed, int used_dates,
                 int sobol_steps)
    : model_(model), seed_(seed), dates_(used_dates), times_(dates.begin(), dates.begin() + used_dates) {
  const int n = model.factors();
  const int dimensions = std::min(std::min(sobol_steps, static_cast<int>(dates.size()) - 1) * n, most_sobol_dimensions);
  directions_ = sobol_directions(dimensions);
  // A later date is kept if a used one is bridged from it. It gets a node after theirs.
  std::vector<int> nodes(dates.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  int position = 0;
  for (const BridgeStep& step : brownian_bridge({dates.begin() + 1, dates.end()})) {
    if (const int at = step.at + 1, left = step.left + 1; left < used_dates - 1) {
      if (at >= used_dates) {
        nodes[at] = static_cast<int>(times_.size());
        times_.push_back(dates[at]);
      }
      steps_.push_back({nodes[at], left, step.right < 0 ? -1 : nodes[step.right + 1],
                        std::clamp(dimensions - position * n, 0, n), position * n, key_of_date(position)});
    }
    ++position;
  }
}

std::pair<int, int> Lattice::days_before(int date) const {
  return {static_cast<int>(std::floor((times_[date - 1] + tie) * days_per_year)) + 1,
          static_cast<int>(std::ceil((times_[date] - tie) * days_per_year)) - 1};
}

Lattice::Location Lattice::locate(double time) const {
  const double day = std::round(time * days_per_year) / days_per_year;
  time = std::fabs(day - time) <= tie ? day : rounded_time(time);
  // Twice the tie, so that every whole day that is left lies among `days_before`.
  const int date = count_before(dates_ - 1, [&](int i) { return times_[i] < time - 2 * tie; });
  return {date, times_[date] <= time + 2 * tie || date == 0, time};
}

int Lattice::find(double time) const {
  const Location location = locate(time);
  const auto known = nodes_.find(location.time);
  return location.is_date ? location.date : known == nodes_.end() ? -1 : known->second;
}

int Lattice::add(double time) {
  if (const int known = find(time); known >= 0) {
    return known;
  }
  const Location location = locate(time);
  if (const int day = static_cast<int>(std::lround(location.time * days_per_year));
      day / days_per_year == location.time) {
    return add_day(location.date, day);
  }
  const int day = static_cast<int>(location.time * days_per_year);
  const auto [first, last] = days_before(location.date);
  const int left = day >= first ? add_day(location.date, day) : location.date - 1;
  const int right = day < last ? add_day(location.date, day + 1) : location.date;
  const bool follows_date_in_its_day = times_[left] > day / days_per_year + tie;
  return add_between(left, right, location.time, key_within_day(day, follows_date_in_its_day ? left : 0));
}

int Lattice::add_day(int date, int day) {
  auto [first, last] = days_before(date);
  for (int left = date - 1, right = date;;) {
    const int middle = (first + last) / 2;
    const int node = add_between(left, right, middle / days_per_year, key_of_day(middle));
    if (middle == day) {
      return node;
    }
    (middle < day ? left : right) = node;
    (middle < day ? first : last) = middle < day ? middle + 1 : middle - 1;
  }
}

int Lattice::add_between(int left, int right, double time, std::uint64_t key) {
  const auto [place, is_new] = nodes_.try_emplace(time, static_cast<int>(times_.size()));
  if (is_new) {
    times_.push_back(time);
    steps_.push_back({place->second, left, right, 0, 0, key});
  }
  return place->second;
}

void fill_bridge_matrices(const SquareMatrix& before, const SquareMatrix& after, int n, double* matrices) {
  // The root of the joint covariance of the move across the span and the move to this node gives both matrices.
  SquareMatrix joint(4 * before.size());
  const auto place = [n](int row, int column) { return row * 2 * n + column; };
  for (int cell = 0; cell < n * n; ++cell) {
    joint[place(n + cell / n, n + cell % n)] = before[cell];
    if (!after.empty()) {
      joint[place(n + cell / n, cell % n)] = before[cell];
      joint[place(cell / n, cell % n)] = before[cell] + after[cell];
    }
  }
  const SquareMatrix root = cholesky(joint, 2 * n);
  double* const pull = matrices;
  for (int row = 0; row < n; ++row) {
    std::copy_n(&root[place(n + row, n)], n, matrices + (n + row) * n);
    for (int column = n - 1; column >= 0; --column) {
      double rest = root[place(n + row, column)];
      for (int k = column + 1; k < n; ++k) {
        rest -= pull[row * n + k] * root[place(k, column)];
      }
      pull[row * n + column] = root[place(column, column)] > 0 ? rest / root[place(column, column)] : 0;
    }
  }
}

void Lattice::fill_matrices(int position) {
  const Step step = steps_[position];
  const int n = model_.factors();
  fill_bridge_matrices(model_.covariance(times_[step.left], times_[step.at]),
                       step.right < 0 ? SquareMatrix() : model_.covariance(times_[step.at], times_[step.right]), n,
                       &matrices_[std::int64_t{position} * 2 * n * n]);
  const SquareMatrix total = model_.covariance(0, times_[step.at]);
  for (int currency = 0; currency < model_.currencies(); ++currency) {
    moments_[step.at * model_.currencies() + currency] = model_.moments(total, currency);
  }
}

void Lattice::finish(int threads) {
  const int finished = static_cast<int>(order_.size());
  const int count = static_cast<int>(steps_.size());
  matrices_.resize(steps_.size() * 2 * model_.factors() * model_.factors());
  moments_.resize(times_.size() * model_.currencies());
  for_blocks(threads, count - finished, 32, [&](std::int64_t i) { fill_matrices(finished + static_cast<int>(i)); });

  std::vector<int> depths(times_.size());
  for (const Step& step : steps_) {
    depths[step.at] = 1 + std::max(depths[step.left], depths[std::max(step.right, 0)]);
  }
  order_.clear();
  depth_ends_.clear();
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
  arena.queue().zero(states.values, model_.factors() * stride * sizeof(double));
  const Step* const steps = arena.place(steps_);
  const StateChecksum checksum{arena.queue().checks() ? arena.zeroed<std::uint64_t>(stride) : nullptr};
  return {{states, steps, arena.place(directions_), seed_, 0, 0, checksum},
          {states, steps, arena.place(matrices_), arena.place(order_), 0, checksum}};
}

void Lattice::simulate(const Runner& runner, Placed placed, std::int64_t first_path, std::int64_t paths) const {
  const int n = model_.factors();
  placed.draw.first_path = first_path;
  placed.draw.paths = placed.take.paths = paths;
  runner.run_rows(placed.draw, std::ssize(steps_), paths, 100 * n);
  int done = 0;
  for (const int end : depth_ends_) {
    runner.run_rows(placed.take, end - done, paths, 4 * n * n);
    placed.take.order += end - done;
    done = end;
  }
}

void Lattice::retire(const Runner& runner, const Placed& placed, std::int64_t paths) const {
  if (const DrawNormals& draw = placed.draw; draw.checksum.words != nullptr) {
    runner.run_rows(RetireStates{draw.states, draw.steps, paths, draw.checksum}, std::ssize(steps_), paths,
                    4 * model_.factors());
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
