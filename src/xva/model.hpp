// Hull-White rates and lognormal FX, as the covariance of the states of paths.hpp.
#pragma once

#include "xva/market.hpp"
#include "xva/paths.hpp"

namespace certa::xva {

/// Row-major, with a row for each factor.
using SquareMatrix = std::vector<double>;

struct Piecewise {
  std::vector<double> times, values;

  double at(double time) const { return values[std::lower_bound(times.begin(), times.end(), time) - times.begin()]; }
};

class Model {
 public:
  /// `market` must outlive it.
  Model(const CvaRun& run, const Market& market);

  /// The same model, with the bond that matures at `horizon` as its numeraire. At first that is the run's last date.
  Model with_horizon(double horizon) const;
  double horizon() const { return horizon_; }

  int currencies() const { return static_cast<int>(market_.currencies.size()); }
  int factors() const { return 2 * currencies() - 1; }
  const Piecewise& volatility(int factor) const { return volatilities_[factor]; }

  /// Of the states' moves between two times.
  SquareMatrix covariance(double from, double to) const;
  Moments moments(const SquareMatrix& covariance, int currency) const;

 private:
  void add_rate_of_covariance(SquareMatrix& sum, double time, double weight) const;

  const Market& market_;
  double horizon_;
  std::vector<Piecewise> volatilities_;
  SquareMatrix correlation_;
  /// Where any volatility steps.
  std::vector<double> knots_;
};

/// A lower triangular root. A direction with no variance left gets a column of zeros.
SquareMatrix cholesky(const SquareMatrix& matrix, int order);

/// The volatility that reprices a currency's swaptions.
Piecewise calibrate(const CvaRun& run, const Market& market, int currency);

}  // namespace certa::xva
