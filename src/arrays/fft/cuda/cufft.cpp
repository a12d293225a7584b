// Computes a Batch with cuFFT, which is loaded at run time, and caches its plans. cuFFT does not normalise, so a kernel
// applies the batch's scale afterwards.
#include "arrays/fft/cuda/cufft.hpp"

#include <list>

#include "arrays/fft/cuda/cufft_api.hpp"
#include "arrays/fft/cuda/kernel_list.hpp"
#include "cuda/vendor.hpp"
#include "platform/fork.hpp"
#include "platform/library_search.hpp"

namespace certa::arrays::fft {
namespace {

/// Calls a function of cuFFT, and throws if it fails.
template <class... Parameters>
void call(cuda::Stream& stream, cufft::Function<cufft::Status(Parameters...)> function,
          std::type_identity_t<Parameters>... arguments) {
  void* const address = platform::require_symbol(cuda::vendor_library(cuda::Vendor::cufft).library, function.symbol);
  const cufft::Status status = reinterpret_cast<cufft::Status (*)(Parameters...)>(address)(arguments...);
  if (status != cufft::Status::success) {
    cuda::fail_in_library(stream, function.symbol, static_cast<int>(status),
                          status == cufft::Status::allocation_failed);
  }
}

cufft::Type cufft_type(const Batch& batch) {
  switch (batch.kind) {
    case Kind::real_to_complex: return batch.is_single ? cufft::Type::r2c : cufft::Type::d2z;
    case Kind::complex_to_real: return batch.is_single ? cufft::Type::c2r : cufft::Type::z2d;
    case Kind::complex_to_complex: break;
  }
  return batch.is_single ? cufft::Type::c2c : cufft::Type::z2z;
}

/// All that a plan depends on.
struct PlanKey {
  cufft::Type type = cufft::Type::z2z;
  std::vector<long long> lengths;
  std::int64_t members = 0;

  bool operator==(const PlanKey&) const = default;
};

PlanKey plan_key(const Batch& batch) {
  PlanKey key{.type = cufft_type(batch), .lengths = {}, .members = batch.members};
  for (int axis = 0; axis < max_axes; ++axis) {
    if (batch.lengths[axis] > 1 || axis == max_axes - 1) {
      key.lengths.push_back(batch.lengths[axis]);
    }
  }
  return key;
}

/// A plan that holds no workspace, so that each call can take its own from the pool.
class Plan {
 public:
  Plan(cuda::Stream& stream, PlanKey key) : Plan(stream) {
    // The other constructor has finished, so the destructor releases the handle if one of these calls throws.
    key_ = std::move(key);
    call(stream_, cufft::cufftSetAutoAllocation, handle_, 0);
    // With null embeddings the arrays are contiguous, and cuFFT ignores the strides and the distances.
    call(stream_, cufft::cufftMakePlanMany64, handle_, static_cast<int>(key_.lengths.size()), key_.lengths.data(),
         nullptr, 1, 0, nullptr, 1, 0, key_.type, key_.members, &workspace_bytes_);
    call(stream_, cufft::cufftSetStream, handle_, stream_.handle());
    // Planning uploads tables on CUDA's default stream, which a non-blocking stream does not wait for.
    cuda::api::synchronize(nullptr);
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() {
    cuda::release_quietly(stream_.gpu(), [this] { call(stream_, cufft::cufftDestroy, handle_); });
  }

  const PlanKey& key() const { return key_; }
  cufft::PlanHandle handle() const { return handle_; }
  std::int64_t workspace_bytes() const { return static_cast<std::int64_t>(workspace_bytes_); }

 private:
  explicit Plan(cuda::Stream& stream) : stream_(stream) { call(stream_, cufft::cufftCreate, &handle_); }

  cuda::Stream& stream_;
  PlanKey key_{};
  cufft::PlanHandle handle_ = 0;
  std::size_t workspace_bytes_ = 0;
};

/// The plans that a context used most recently, because making one takes milliseconds.
class PlanCache {
 public:
  explicit PlanCache(runtime::Executor& executor) : stream_(executor.stream()) {}

  const Plan& find_or_make(PlanKey key) {
    const auto found = std::find_if(plans_.begin(), plans_.end(), [&](const Plan& plan) { return plan.key() == key; });
    if (found != plans_.end()) {
      plans_.splice(plans_.begin(), plans_, found);
    } else {
      // Plans are made one at a time in the process, so that none uses a module or a table that another is still
      // loading.
      auto& planning = platform::made_once([] { return platform::CallMutex(); });
      const std::scoped_lock lock(planning);
      plans_.emplace_front(stream_, std::move(key));
      if (plans_.size() > max_plans) {
        plans_.pop_back();
      }
    }
    return plans_.front();
  }

 private:
  static constexpr std::size_t max_plans = 16;

  cuda::Stream& stream_;
  /// The most recently used plan is the first.
  std::list<Plan> plans_;
};

/// cuFFT needs even a real array to be aligned as complex numbers are, which a view or a slice may not be. Returns
/// memory to use in its place, or null if it is aligned.
cuda::Buffer aligned_substitute(cuda::Stream& stream, const Batch& batch, Role role) {
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(batch.data(role)) % (2 * batch.real_bytes()) == 0;
  return is_aligned ? nullptr : stream.allocate(batch.bytes(role));
}

}  // namespace

void call_cufft(const runtime::Queue& queue, const Batch& batch) {
  cuda::Stream& stream = queue.stream();
  const Plan& plan = queue.executor().cache<PlanCache>().find_or_make(plan_key(batch));
  const cuda::Buffer workspace = stream.allocate(plan.workspace_bytes());
  if (workspace) {
    call(stream, cufft::cufftSetWorkArea, plan.handle(), workspace.get());
  }

  const cuda::Buffer aligned_input = aligned_substitute(stream, batch, Role::input);
  const cuda::Buffer aligned_output = aligned_substitute(stream, batch, Role::output);
  if (aligned_input) {
    queue.copy(aligned_input.get(), batch.input, batch.bytes(Role::input));
  }
  void* const input = aligned_input ? aligned_input.get() : const_cast<void*>(batch.input);
  void* const output = aligned_output ? aligned_output.get() : batch.output;
  call(stream, cufft::cufftXtExec, plan.handle(), input, output,
       batch.sign < 0 ? cufft::Direction::forward : cufft::Direction::inverse);
  if (aligned_output) {
    queue.copy(batch.output, output, batch.bytes(Role::output));
  }

  if (batch.scale != 1) {
    visit_precision(batch, [&]<class Real>(Real) {
      queue.run(Scale<Real>{.values = static_cast<Real*>(batch.output), .factor = batch.scale},
                batch.members * batch.member_reals(Role::output), 1);
    });
  }
}

}  // namespace certa::arrays::fft
