// Runs the radix selection of quantile.hpp, which finds PFE, on one thread of the CPU.
#include "xva/exposure/quantile.hpp"

#include "math/one_thread.hpp"

namespace certa::xva {
namespace {

struct HostThread : math::OneThread {
  template <class T>
  static T load(const void* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  static void add(std::uint32_t& count, std::uint32_t weight) { count += weight; }
};

}  // namespace

void select_quantile_on_host(const QuantileProblem& problem, std::int64_t item) {
  RadixSelection<HostThread>::Scratch scratch;
  RadixSelection<HostThread>(problem, item, scratch).run();
}

}  // namespace certa::xva
