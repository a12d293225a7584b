// Lays out the steps of the Brownian bridge over a grid's nodes (simulation_grid.hpp), and computes each step's
// matrices A and L (bridge_tasks.hpp). A step's position is its index in the bridge's order of drawing.
#include "xva/simulation/simulation_grid.hpp"

#include <numeric>

namespace certa::xva {

SimulationGrid::SimulationGrid(const Model& model, const std::vector<double>& dates, std::uint64_t seed, int used_dates,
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
    // The bridge was given the dates without today, so its indices are one less than the dates'.
    if (const int at = step.at + 1, left = step.left + 1; left < used_dates - 1) {
      if (at >= used_dates) {
        nodes[at] = static_cast<int>(times_.size());
        times_.push_back(dates[at]);
      }
      steps_.push_back({.at = nodes[at],
                        .left = left,
                        .right = step.right < 0 ? -1 : nodes[step.right + 1],
                        .sobol_factors = std::clamp(dimensions - position * n, 0, n),
                        .first_dimension = position * n,
                        .key = key_of_date(position)});
    }
    ++position;
  }
}

std::pair<int, int> SimulationGrid::days_before(int date) const {
  return {static_cast<int>(std::floor((times_[date - 1] + time_tolerance) * days_per_year)) + 1,
          static_cast<int>(std::ceil((times_[date] - time_tolerance) * days_per_year)) - 1};
}

SimulationGrid::Location SimulationGrid::locate(double time) const {
  const double day = std::round(time * days_per_year) / days_per_year;
  time = std::fabs(day - time) <= time_tolerance ? day : rounded_time(time);
  // Twice the tolerance, so that every whole day that is left lies among `days_before`.
  const int date = count_before(dates_ - 1, [&](int i) { return times_[i] < time - 2 * time_tolerance; });
  return {.date = date, .is_date = times_[date] <= time + 2 * time_tolerance || date == 0, .time = time};
}

int SimulationGrid::node_at(const Location& location) const {
  if (location.is_date) {
    return location.date;
  }
  const auto known = nodes_.find(location.time);
  return known == nodes_.end() ? -1 : known->second;
}

int SimulationGrid::add(double time) {
  const Location location = locate(time);
  if (const int known = node_at(location); known >= 0) {
    return known;
  }
  if (const int day = static_cast<int>(std::lround(location.time * days_per_year));
      day / days_per_year == location.time) {
    return add_day(location.date, day);
  }
  const int day = static_cast<int>(location.time * days_per_year);
  const auto [first, last] = days_before(location.date);
  const int left = day >= first ? add_day(location.date, day) : location.date - 1;
  const int right = day < last ? add_day(location.date, day + 1) : location.date;
  // Times between the same two nodes of one day get the same key, and so the same normal numbers.
  const bool follows_date_in_its_day = times_[left] > day / days_per_year + time_tolerance;
  return add_between(left, right, location.time, key_within_day(day, follows_date_in_its_day ? left : 0));
}

int SimulationGrid::add_day(int date, int day) {
  auto [first, last] = days_before(date);
  int left = date - 1;
  int right = date;
  // This bisects the span, and adds each ancestor of the day on the way down. Only a wrong instruction can put the day
  // outside the span.
  while (true) {
    const auto middle = static_cast<int>((std::int64_t{first} + last) / 2);
    const int node = add_between(left, right, middle / days_per_year, key_of_day(middle));
    if (middle == day || first >= last) {
      return node;
    }
    if (middle < day) {
      left = node;
      first = middle + 1;
    } else {
      right = node;
      last = middle - 1;
    }
  }
}

int SimulationGrid::add_between(int left, int right, double time, std::uint64_t key) {
  const auto [place, is_new] = nodes_.try_emplace(time, static_cast<int>(times_.size()));
  if (is_new) {
    times_.push_back(time);
    steps_.push_back(
        {.at = place->second, .left = left, .right = right, .sobol_factors = 0, .first_dimension = 0, .key = key});
  }
  return place->second;
}

void fill_bridge_matrices(const SquareMatrix& before, const SquareMatrix& after, int n, double* matrices) {
  // The move across the span and the move to this node have the joint covariance [before + after, before; before,
  // before], of which only the lower blocks are filled. Its Cholesky root is [R, 0; C, L], and A = C R^-1.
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
  // L is copied from the root, and A R = C is solved by back substitution.
  double* const regression = matrices;
  for (int row = 0; row < n; ++row) {
    std::copy_n(&root[place(n + row, n)], n, matrices + (n + row) * n);
    for (int column = n - 1; column >= 0; --column) {
      double rest = root[place(n + row, column)];
      for (int k = column + 1; k < n; ++k) {
        rest -= regression[row * n + k] * root[place(k, column)];
      }
      regression[row * n + column] = root[place(column, column)] > 0 ? rest / root[place(column, column)] : 0;
    }
  }
}

void SimulationGrid::fill_matrices(int position) {
  const GridStep step = steps_[position];
  const int n = model_.factors();
  fill_bridge_matrices(model_.covariance(times_[step.left], times_[step.at]),
                       step.right < 0 ? SquareMatrix() : model_.covariance(times_[step.at], times_[step.right]), n,
                       &matrices_[std::int64_t{position} * 2 * n * n]);
  const SquareMatrix total = model_.covariance(0, times_[step.at]);
  for (int currency = 0; currency < model_.currencies(); ++currency) {
    moments_[step.at * model_.currencies() + currency] = model_.moments(total, currency);
  }
}

void SimulationGrid::finish(const runtime::Queue& host) {
  const int finished = static_cast<int>(order_.size());
  const int count = static_cast<int>(steps_.size());
  matrices_.resize(steps_.size() * 2 * model_.factors() * model_.factors());
  moments_.resize(times_.size() * model_.currencies());
  const std::int64_t step_cost = 256 * std::int64_t{model_.factors()} * model_.factors();
  host.for_each(count - finished, step_cost, [&](std::int64_t i) { fill_matrices(finished + static_cast<int>(i)); });

  // A node is one deeper than the deeper of the two that it is drawn between.
  std::vector<int> depths(times_.size());
  for (const GridStep& step : steps_) {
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

SimulationGrid::Tasks SimulationGrid::place(runtime::Arena& arena, double* values, std::int64_t stride) const {
  const States states{
      .values = values, .stride = stride, .moments = arena.place(moments_), .currencies = model_.currencies()};
  // No step writes node 0, which is today.
  arena.queue().zero(values, model_.factors() * stride * sizeof(double));
  const GridStep* const steps = arena.place(steps_);
  return {.draw = {.states = states,
                   .steps = steps,
                   .directions = arena.place(directions_),
                   .seed = seed_,
                   .first_path = 0,
                   .paths = 0},
          .take = {.states = states,
                   .steps = steps,
                   .matrices = arena.place(matrices_),
                   .order = arena.place(order_),
                   .paths = 0}};
}

States SimulationGrid::path(std::int64_t index, std::vector<double>& storage) const {
  storage.assign(states_per_path(), 0);
  const States states{
      .values = storage.data(), .stride = 1, .moments = moments_.data(), .currencies = model_.currencies()};
  const DrawNormals draw{.states = states,
                         .steps = steps_.data(),
                         .directions = directions_.data(),
                         .seed = seed_,
                         .first_path = index,
                         .paths = 1};
  const TakeSteps take{
      .states = states, .steps = steps_.data(), .matrices = matrices_.data(), .order = order_.data(), .paths = 1};
  for (std::int64_t i = 0; i < std::ssize(steps_); ++i) {
    draw(order_[i]);
    take(i);
  }
  return states;
}

}  // namespace certa::xva
