// The cross-currency model: one-factor Hull-White rates and lognormal FX, with constant correlations and piecewise
// constant volatilities. Its states (states.hpp) are Gaussian, so the model is just their covariance between two times.
#pragma once

#include "runtime/queue.hpp"
#include "xva/market/market.hpp"
#include "xva/model/states.hpp"

namespace certa::xva {

/// Row-major, with a row for each factor.
using SquareMatrix = std::vector<double>;

/// A function of time that steps at each of `times`, so it has one more value than those.
struct PiecewiseConstant {
  std::vector<double> times, values;

  double at(double time) const { return values[std::lower_bound(times.begin(), times.end(), time) - times.begin()]; }
};

class Model {
 public:
  /// `market` must outlive it.
  Model(const CvaRun& run, const Market& market, const runtime::Queue& host);

  /// The same model, with the bond that matures at `horizon` as its numeraire. At first that is the run's last date.
  Model with_horizon(double horizon) const;
  double horizon() const { return horizon_; }

  int currencies() const { return static_cast<int>(market_.currencies.size()); }
  /// The number of states: a rate for each currency, and then an FX factor for each foreign one.
  int factors() const { return 2 * currencies() - 1; }
  const PiecewiseConstant& volatility(int factor) const { return volatilities_[factor]; }

  /// The covariance matrix of the states' moves between two times.
  SquareMatrix covariance(double from, double to) const;
  /// Picks one currency's entries out of such a matrix.
  StateMoments moments(const SquareMatrix& covariance, int currency) const;

 private:
  /// Adds `weight` times the instantaneous covariance matrix at `time`.
  void add_rate_of_covariance(SquareMatrix& sum, double time, double weight) const;

  const Market& market_;
  double horizon_;
  std::vector<PiecewiseConstant> volatilities_;
  SquareMatrix correlation_;
  /// Where any volatility steps.
  std::vector<double> knots_;
};

/// The lower triangular Cholesky root of a semidefinite matrix. A direction with no variance left gets a column of
/// zeros.
SquareMatrix cholesky(const SquareMatrix& matrix, int order);

/// The volatility that reprices a currency's swaptions.
PiecewiseConstant calibrate(const CvaRun& run, const Market& market, int currency, const runtime::Queue& host);

}  // namespace certa::xva
