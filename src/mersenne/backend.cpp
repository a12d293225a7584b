#include "mersenne/backend.hpp"

#include <algorithm>

#include "cuda/stream.hpp"
#include "mersenne/cuda/plan.hpp"
#include "mersenne/lengths.hpp"

namespace certa::mersenne {

std::vector<std::int64_t> Backend::lengths_for(std::int64_t exponent, std::int64_t wanted) const {
  return exponent < least_transform_exponent ? std::vector<std::int64_t>{0} : choose_lengths(lengths, exponent, wanted);
}

std::unique_ptr<Arithmetic> Backend::make_arithmetic(std::int64_t exponent, std::int64_t length, int registers,
                                                     bool checksum) const {
  if (length == 0) {
    return make_exact_arithmetic(exponent);
  }
  const Layout layout(exponent, length);
  std::unique_ptr<Arithmetic> arithmetic = make_transform_arithmetic(layout, make_passes(layout, registers), checksum);
  return is_polite ? make_polite(std::move(arithmetic)) : std::move(arithmetic);
}

Backend backend_for(runtime::Executor& executor, Device device, std::int64_t shared_memory_limit, bool is_polite) {
  if (!device.is_cuda()) {
    return {cpu_lengths(),
            [&executor](const Layout& layout, int registers) { return make_cpu_passes(executor, layout, registers); },
            is_polite};
  }
  const std::int64_t allowed = cuda::attribute(device.index, cuda::Attribute::shared_memory_opt_in);
  const std::vector<GpuPlan> plans =
      best_gpu_plans(shared_memory_limit > 0 ? std::min(shared_memory_limit, allowed) : allowed);
  Backend backend{std::vector<std::int64_t>(plans.size()),
                  [&executor, plans](const Layout& layout, int registers) {
                    const auto serves = [&](const GpuPlan& plan) { return plan.length() == layout.length(); };
                    return make_gpu_passes(executor, layout, registers,
                                           *std::find_if(plans.begin(), plans.end(), serves));
                  },
                  is_polite};
  std::transform(plans.begin(), plans.end(), backend.lengths.begin(), std::mem_fn(&GpuPlan::length));
  return backend;
}

}  // namespace certa::mersenne
