// Launches a user's kernel, and copies its arrays to the GPU and back. Such a kernel has its own parameters and up to
// three dimensions, so it is launched through the driver directly and not through Queue::launch.
#include "arrays/user_kernels/cuda/launch.hpp"

#include <fmt/format.h>

#include "arrays/user_kernels/launch_count.hpp"
#include "runtime/queue.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::user_kernels {
namespace {

using cuda::Attribute;
using runtime::Queue;

// These are values of the driver's CUfunction_attribute.
constexpr int function_max_threads = 0;
constexpr int function_static_shared_bytes = 1;
constexpr int function_max_dynamic_shared_bytes = 8;

struct LoadedKernel {
  cuda::Handle module = nullptr;
  cuda::Handle function = nullptr;
  /// The module's count of launches (launch_count.hpp), or null if it has none, and the value that it was seen to have.
  void* launch_count = nullptr;
  std::uint32_t launches_seen = 0;
};

/// The modules that a context has loaded, by their binaries, so that making a kernel again loads nothing.
class LoadedModules {
 public:
  explicit LoadedModules(runtime::Executor& executor) : gpu_(executor.stream().gpu()) {}
  LoadedModules(const LoadedModules&) = delete;
  LoadedModules& operator=(const LoadedModules&) = delete;
  ~LoadedModules() {
    for (const auto& loaded : modules_) {
      cuda::release_quietly(gpu_, [&] { cuda::api::unload_module.status(loaded.second.module); });
    }
  }

  LoadedKernel& load(const io::KernelBinary& binary) {
    LoadedKernel& loaded = modules_[binary.cubin];
    if (loaded.module == nullptr) {
      cuda::api::load_module(&loaded.module, binary.cubin.data());
    }
    if (loaded.launch_count == nullptr && counts_launches(binary)) {
      cuda::api::module_variable(&loaded.launch_count, nullptr, loaded.module, launch_count_symbol);
    }
    cuda::api::module_function(&loaded.function, loaded.module, binary.symbol.c_str());
    return loaded;
  }

 private:
  const cuda::Gpu& gpu_;
  std::map<std::string, LoadedKernel> modules_;
};

void require_matching_gpu(const Context& context, std::string_view operation, const CompiledKernel& kernel) {
  if (!context.device().is_cuda()) {
    throw Error(ErrorCode::no_device,
                fmt::format("{} needs a GPU, but the context is on the CPU ({})", operation, context.device_reason()),
                "Use a GPU, or write it as a functor for certa::transform, which runs on both.");
  }
  if (const int architecture = cuda::compute_capability(context.device().index); architecture != kernel.architecture) {
    throw Error(ErrorCode::no_kernel_image,
                fmt::format("{} was compiled for sm_{}, but {} is sm_{}", operation, kernel.architecture,
                            context.device_name(), architecture),
                "Make the kernel with the context that launches it.");
  }
}

void require_allowed_size(const Queue& queue, const LaunchSize& size, cuda::Handle function) {
  const int device = queue.device().index;
  const auto require_range = [&](std::int64_t value, std::int64_t min, std::int64_t max, const std::string& what) {
    if (value < min || value > max) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{}: {} {} were asked for, but cuda:{} allows {} to {}", queue.operation(), value, what,
                              device, min, max),
                  "Choose a size in that range, and loop inside the kernel if more work remains.");
    }
  };
  // The driver numbers the attributes for y and z straight after that for x.
  const auto limit_along = [&](Attribute along_x, int axis) {
    return cuda::attribute(device, static_cast<Attribute>(static_cast<int>(along_x) + axis));
  };
  for (int axis = 0; axis < 3; ++axis) {
    const char letter = "xyz"[axis];
    require_range(size.blocks[axis], 0, limit_along(Attribute::grid_x, axis), fmt::format("blocks along {}", letter));
    require_range(size.threads[axis], 1, limit_along(Attribute::block_x, axis),
                  fmt::format("threads along {}", letter));
  }
  int max_threads = 0;
  int static_shared_bytes = 0;
  cuda::api::function_attribute(&max_threads, function_max_threads, function);
  cuda::api::function_attribute(&static_shared_bytes, function_static_shared_bytes, function);
  require_range(size.threads[0] * size.threads[1] * size.threads[2], 1, max_threads,
                "threads in a block of this kernel");
  require_range(size.shared_bytes, 0, cuda::attribute(device, Attribute::shared_memory_opt_in) - static_shared_bytes,
                "bytes of dynamic shared memory");
}

bool are_same_view(const Array& a, const Array& b) {
  return a.address() == b.address() && a.dtype() == b.dtype() && a.shape() == b.shape() && a.strides() == b.strides();
}

/// A row-major array on the GPU for each argument that is an array. One that is passed twice stays one array.
std::vector<Array> place_arrays(Context& context, const std::vector<BoundArgument>& arguments) {
  std::vector<Array> placed(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Array* const array = arguments[i].array;
    if (array == nullptr) {
      continue;
    }
    std::size_t first_use = 0;
    while (arguments[first_use].array == nullptr || !are_same_view(*arguments[first_use].array, *array)) {
      ++first_use;
    }
    placed[i] = first_use == i ? array->to_device(context) : placed[first_use];
  }
  return placed;
}

void enqueue(const Queue& queue, cuda::Handle function, const LaunchSize& size,
             const std::vector<BoundArgument>& arguments, const std::vector<Array>& placed) {
  // The driver takes a pointer to each parameter's bytes.
  std::vector<std::uint64_t> values(arguments.size());
  std::vector<void*> pointers(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    values[i] =
        arguments[i].array != nullptr ? reinterpret_cast<std::uint64_t>(placed[i].address()) : arguments[i].bits;
    pointers[i] = &values[i];
  }
  cuda::api::set_function_attribute(function, function_max_dynamic_shared_bytes, static_cast<int>(size.shared_bytes));
  cuda::api::launch(function, size.blocks[0], size.blocks[1], size.blocks[2], size.threads[0], size.threads[1],
                    size.threads[2], size.shared_bytes, queue.stream().handle(), pointers.data(), nullptr);
}

/// Updates the caller's array, if the kernel wrote to a copy of it.
void copy_back(Context& context, const Array& output, const Array& placed) {
  if (output.address() == placed.address()) {
    return;
  }
  runtime::assign(context, output, output.device().is_cuda() ? placed : placed.to_host(context));
}

void run_to_end(Context& context, std::string_view operation, const CompiledKernel& kernel, const LaunchSize& size,
                const std::vector<BoundArgument>& arguments) {
  // Once the kernel has written some outputs in place, the others must be copied back too. So only the copies to the
  // GPU, which have queues of their own, can be cancelled.
  const Queue queue(context.executor(), context.device(), operation, runtime::Cancellation::ignored);
  LoadedKernel& loaded = context.executor().cache<LoadedModules>().load(kernel.binary);
  require_allowed_size(queue, size, loaded.function);
  const std::vector<Array> placed = place_arrays(context, arguments);
  // The kernel may take indices from its inputs, and it overwrites its outputs, so it must not start on a changed
  // array.
  runtime::ChecksumPass pass(queue);
  for (const Array& array : placed) {
    pass.verify(array);
  }
  pass.run();
  runtime::require_intact_reads(context.executor(), operation);

  if (std::ranges::count(size.blocks, 0) == 0) {
    std::vector<Array> outputs;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].is_output) {
        outputs.push_back(placed[i]);
      }
    }
    runtime::write_sealed(queue, outputs, [&] { enqueue(queue, loaded.function, size, arguments, placed); });
    // An input may also have changed before the kernel came to read it.
    runtime::ChecksumPass after_reading(queue);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].is_output) {
        after_reading.verify(placed[i]);
      }
    }
    after_reading.run();
    if (loaded.launch_count != nullptr) {
      const std::uint32_t launches = queue.read(static_cast<const std::uint32_t*>(loaded.launch_count));
      queue.require_that(std::exchange(loaded.launches_seen, launches) != launches, "the kernel did not run");
    }
  }
  queue.wait();
  runtime::require_intact_reads(context.executor(), operation);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].is_output) {
      copy_back(context, *arguments[i].array, placed[i]);
    }
  }
}

}  // namespace

Report launch_on_gpu(Context& context, std::string_view operation, const CompiledKernel& kernel, const LaunchSize& size,
                     const std::vector<BoundArgument>& arguments) {
  require_matching_gpu(context, operation, kernel);
  try {
    return runtime::run_checked(context.executor(), operation, runtime::Inputs::overwritten, [&](Device /*device*/) {
      run_to_end(context, operation, kernel, size, arguments);
      return runtime::AttemptReport{.method = "NVRTC",
                                    .check = counts_launches(kernel.binary)
                                                 ? "only that it ran, and its arrays' checksums"
                                                 : "only its arrays' checksums",
                                    .outcome = Outcome::none,
                                    .warnings = kernel.warnings};
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kernel_fault) {
      throw;
    }
    // The usual remedy supposes that the kernel was certa's own.
    throw Error(error.code(), error.message(),
                "Check the kernel's indices against its arrays' sizes; compute-sanitizer finds the line. CUDA is dead "
                "until the process restarts, but CPU work goes on.");
  }
}

}  // namespace certa::arrays::user_kernels
