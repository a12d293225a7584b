// Chooses the method that solves one row on the CPU.
#include "pricing/cpu/solvers.hpp"

#include "math/one_thread.hpp"
#include "pricing/methods/asian/embedded_table.hpp"
#include "pricing/methods/solve.hpp"

namespace certa::pricing {

Solution solve_on_cpu(const Option& option, const Request& request) {
  switch (family_of(option.contract, option.fixings)) {
    case Family::continuous_asian: return solve(ContinuousAsianMethod{.table = embedded_table()}, option, request);
    case Family::discrete_asian: {
      RecursionScratch scratch;
      const DiscreteAsianMethod<math::OneThread> method{.table = embedded_table(), .scratch = &scratch};
      return solve(method, option, request);
    }
    case Family::american: return solve(SimdAmericanMethod{}, option, request);
    case Family::heston: return solve(HestonMethod{}, option, request);
    default: return solve(ClosedFormMethod{}, option, request);
  }
}

}  // namespace certa::pricing
