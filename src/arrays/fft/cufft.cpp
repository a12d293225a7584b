#include <list>

#include "arrays/fft/kernel_list.hpp"
#include "arrays/fft/transform.hpp"
#include "cuda/vendor.hpp"
#include "platform/library_search.hpp"

namespace certa::arrays::fft {
namespace {

template <class... Arguments>
void cufft(cuda::Stream& stream, const char* name, Arguments... arguments) {
  constexpr int allocation_failed = 2;
  if (const int status = platform::call_symbol<int>(
          platform::require_symbol(cuda::vendor_library(cuda::Vendor::cufft).library, name), arguments...)) {
    cuda::fail_in_library(stream, name, status, status == allocation_failed);
  }
}

struct PlanKey {
  /// cufftType.
  int type;
  std::vector<long long> lengths;
  std::int64_t members;

  bool operator==(const PlanKey&) const = default;
};

/// A context's most recent plans. They hold no workspace: each call takes its own from the pool.
class Plans {
 public:
  struct Plan {
    PlanKey key;
    std::shared_ptr<int> handle;
    std::size_t workspace_bytes = 0;
  };

  explicit Plans(runtime::Executor& executor) : stream_(executor.stream()) {}

  const Plan& find(PlanKey key) {
    const auto found = std::find_if(plans_.begin(), plans_.end(), [&](const Plan& plan) { return plan.key == key; });
    if (found != plans_.end()) {
      plans_.splice(plans_.begin(), plans_, found);
    } else {
      plans_.push_front(make(std::move(key)));
      plans_.resize(std::min(plans_.size(), max_plans));
    }
    return plans_.front();
  }

 private:
  static constexpr std::size_t max_plans = 16;

  Plan make(PlanKey key) {
    int handle = 0;
    cufft(stream_, "cufftCreate", &handle);
    Plan plan{std::move(key), {new int(handle), [&stream = stream_](const int* made) {
                                 cuda::release_quietly(stream.gpu(), [&] { cufft(stream, "cufftDestroy", *made); });
                                 delete made;
                               }}};
    long long* const packed = nullptr;
    cufft(stream_, "cufftSetAutoAllocation", handle, 0);
    cufft(stream_, "cufftMakePlanMany64", handle, static_cast<int>(plan.key.lengths.size()), plan.key.lengths.data(),
          packed, 1LL, 0LL, packed, 1LL, 0LL, plan.key.type, static_cast<long long>(plan.key.members),
          &plan.workspace_bytes);
    cufft(stream_, "cufftSetStream", handle, stream_.handle());
    return plan;
  }

  cuda::Stream& stream_;
  std::list<Plan> plans_;
};

}  // namespace

void call_cufft(const runtime::Queue& queue, const Batch& batch) {
  cuda::Stream& stream = queue.executor().stream();
  constexpr int single_types[] = {0x29, 0x2a, 0x2c};
  PlanKey key{single_types[static_cast<int>(batch.kind)] + (batch.is_single ? 0 : 0x40), {}, batch.members};
  for (int axis = 0; axis < 3; ++axis) {
    if (batch.lengths[axis] > 1 || axis == 2) {
      key.lengths.push_back(batch.lengths[axis]);
    }
  }
  const Plans::Plan& plan = queue.executor().cache<Plans>().find(std::move(key));
  const cuda::Buffer workspace = stream.allocate(static_cast<std::int64_t>(plan.workspace_bytes));
  if (workspace) {
    cufft(stream, "cufftSetWorkArea", *plan.handle, workspace.get());
  }

  // cuFFT wants even real data aligned as complex numbers, which a view or a slice may not be.
  const std::int64_t real_bytes = batch.is_single ? 4 : 8;
  const auto aligned = [&](const void* data, bool of_output) {
    return reinterpret_cast<std::uintptr_t>(data) % (2 * real_bytes) == 0
               ? nullptr
               : stream.allocate(batch.members * batch.reals(of_output) * real_bytes);
  };
  const cuda::Buffer input = aligned(batch.input, false);
  const cuda::Buffer output = aligned(batch.output, true);
  if (input) {
    stream.copy_on_device(input.get(), batch.input, batch.members * batch.reals(false) * real_bytes);
  }
  cufft(stream, "cufftXtExec", *plan.handle, input ? input.get() : batch.input, output ? output.get() : batch.output,
        batch.sign);
  if (output) {
    stream.copy_on_device(batch.output, output.get(), batch.members * batch.reals(true) * real_bytes);
  }
  if (batch.scale != 1) {
    visit_precision(batch, [&]<class Real>(Real) {
      queue.run(Scale<Real>{static_cast<Real*>(batch.output), batch.scale}, batch.members * batch.reals(true), 1);
    });
  }
}

}  // namespace certa::arrays::fft
