// Measures every Mersenne transform: its time, each pass's share, and its round-off at the largest
// exponent it is given. The GPU's plan costs and the limits on exponents are fitted to this output.
//
// usage: certa_lengths DEVICE [SHORTEST_K [LONGEST_K [PLANS_PER_LENGTH]]]
#include "mersenne/arithmetic/lengths.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "certa/error.hpp"
#include "cuda/gpu.hpp"
#include "mersenne/arithmetic/backend.hpp"
#include "mersenne/cuda/plan.hpp"
#include "mersenne/names.hpp"

namespace certa::mersenne {
namespace {

struct Timing {
  double microseconds;
  double mean_roundoff;
};

Timing time_of(Passes& passes, const std::function<void()>& iteration) {
  const base::Stopwatch warm_up;
  iteration();
  iteration();
  passes.collect_records();
  const int count = static_cast<int>(std::clamp(0.04 / warm_up.seconds(), 8.0, 1.0 * Passes::max_records));
  const base::Stopwatch watch;
  for (int i = 0; i < count; ++i) {
    iteration();
  }
  const std::vector<PassRecord> records = passes.collect_records();
  Timing timing{.microseconds = 1e6 * watch.seconds() / count, .mean_roundoff = 0};
  for (const PassRecord& record : records) {
    timing.mean_roundoff += roundoff_in(record) / count;
  }
  return timing;
}

void measure(Passes& passes, const Layout& layout, const std::vector<std::int32_t>& digits, const std::string& label) {
  passes.upload_digits(digits);
  passes.run_columns(0, {.kind = ColumnJob::load});
  const auto iterate = [&](const ColumnJob& job) {
    return time_of(passes, [&] {
      passes.square_rows(0);
      passes.run_columns(0, job);
    });
  };
  const Timing prp = iterate({});
  const Timing ll = iterate(layout.subtracting(layout.exponent() / 2, {.kind = ColumnJob::carry, .checksum = true}));
  const Timing columns = time_of(passes, [&] { passes.run_columns(0, {}); });
  fmt::print("{:>7} {:>10} {:9.4f} {:9.1f} {:9.1f} {:9.1f}  {} {}\n", length_text(layout.length()), layout.exponent(),
             prp.mean_roundoff, prp.microseconds, ll.microseconds, columns.microseconds, label, passes.description());
}

void measure_all(Device device, double shortest, double longest, int plans_per_length) {
  Context context(device);
  gmp_randclass random(gmp_randinit_default);
  fmt::print("{}\n length   exponent round-off    PRP us     LL us columns us  plan\n", context.device_name());
  const runtime::Queue queue(context.executor(), context.device(), "mersenne", runtime::Cancellation::ignored);
  const Backend backend = backend_for(queue);
  for (const std::int64_t length : backend.lengths) {
    if (static_cast<double>(length) < 1024 * shortest || static_cast<double>(length) > 1024 * longest) {
      continue;
    }
    const Layout layout(max_exponent_for(length) | 1, length);
    std::vector<std::int32_t> digits(length);
    layout.split(random.get_z_bits(layout.exponent()), digits);
    if (!context.device().is_cuda()) {
      measure(*backend.make_passes(layout, 1), layout, digits, "");
      continue;
    }
    int measured = 0;
    for (const GpuPlan& plan :
         gpu_plans(cuda::attribute(context.device().index, cuda::Attribute::shared_memory_opt_in))) {
      if (plan.length() == length && measured++ < plans_per_length) {
        measure(*make_gpu_passes(queue, layout, 1, plan), layout, digits,
                fmt::format("{},{},{}", plan.column_family, plan.middle, plan.row_index));
      }
    }
  }
}

}  // namespace
}  // namespace certa::mersenne

int main(int argc, char** argv) {
  const auto number = [&](int index, double otherwise) { return index < argc ? std::stod(argv[index]) : otherwise; };
  certa::mersenne::measure_all(certa::Device::parse(argc > 1 ? argv[1] : "auto"), number(2, 0), number(3, 1e9),
                               static_cast<int>(number(4, 1)));
}
