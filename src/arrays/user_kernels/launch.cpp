#include <fmt/format.h>

#include "arrays/user_kernels/compiled.hpp"
#include "cuda/stream.hpp"
#include "io/text.hpp"
#include "runtime/arrays.hpp"
#include "runtime/checked_run.hpp"

namespace certa {
namespace arrays::user_kernels {
namespace {

using cuda::Attribute;

/// The modules that a context has loaded, by their binaries, so that making a kernel again loads nothing.
class Modules {
 public:
  explicit Modules(runtime::Executor& executor) : gpu_(executor.stream().gpu()) {}
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules() {
    for (const auto& loaded : loaded_) {
      cuda::release_quietly(gpu_, [&] { cuda::api::unload_module.status(loaded.second); });
    }
  }

  cuda::Handle function(const Binary& binary) {
    cuda::Handle& module = loaded_[binary.cubin];
    if (module == nullptr) {
      cuda::api::load_module(&module, binary.cubin.data());
    }
    cuda::Handle function = nullptr;
    cuda::api::module_function(&function, module, binary.symbol.c_str());
    return function;
  }

 private:
  const cuda::Gpu& gpu_;
  std::map<std::string, cuda::Handle> loaded_;
};

void require_within_device(const std::string& operation, const LaunchSize& size, int device, cuda::Handle function) {
  const auto require = [&](std::int64_t value, std::int64_t least, std::int64_t most, const std::string& what) {
    if (value < least || value > most) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{}: {} {} were asked for, and cuda:{} allows {} to {}", operation, value, what, device,
                              least, most),
                  "Choose a size in that range, and loop inside the kernel if more work remains.");
    }
  };
  const auto limit = [&](Attribute first, int axis) {
    return cuda::attribute(device, static_cast<Attribute>(static_cast<int>(first) + axis));
  };
  for (int axis = 0; axis < 3; ++axis) {
    require(size.blocks[axis], 0, limit(Attribute::grid_x, axis), fmt::format("blocks along {}", "xyz"[axis]));
    require(size.threads[axis], 1, limit(Attribute::block_x, axis), fmt::format("threads along {}", "xyz"[axis]));
  }
  int max_threads = 0;
  int static_bytes = 0;
  cuda::api::function_attribute(&max_threads, 0, function);
  cuda::api::function_attribute(&static_bytes, 1, function);
  require(size.threads[0] * size.threads[1] * size.threads[2], 1, max_threads, "threads in a block of this kernel");
  require(size.shared_bytes, 0, limit(Attribute::shared_memory_opt_in, 0) - static_bytes,
          "bytes of dynamic shared memory");
}

void run(Context& context, const Compiled& kernel, const std::string& operation, const LaunchSize& size,
         const std::vector<KernelArgument>& arguments, std::vector<std::uint64_t> words) {
  cuda::Stream& stream = context.executor().stream();
  const cuda::Scope scope(stream.gpu(), operation);
  const cuda::Handle function = context.executor().cache<Modules>().function(kernel.binary);
  require_within_device(operation, size, stream.gpu().index(), function);
  std::vector<Array> placed(arguments.size());
  std::vector<void*> pointers(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    pointers[i] = &words[i];
    if (const Array* const array = std::get_if<Array>(&arguments[i])) {
      // An array that is passed twice stays one array.
      const auto twin = std::ranges::find_if(arguments, [&](const KernelArgument& argument) {
        const Array* const other = std::get_if<Array>(&argument);
        return other != nullptr && other->data() == array->data() && other->dtype() == array->dtype() &&
               other->shape() == array->shape() && other->strides() == array->strides();
      });
      placed[i] = &*twin == &arguments[i] ? array->to_device(context) : placed[twin - arguments.begin()];
      words[i] = reinterpret_cast<std::uint64_t>(placed[i].data());
    }
  }
  if (std::ranges::count(size.blocks, 0) == 0) {
    constexpr int dynamic_shared_limit = 8;
    cuda::api::set_function_attribute(function, dynamic_shared_limit, static_cast<int>(size.shared_bytes));
    cuda::api::launch(function, size.blocks[0], size.blocks[1], size.blocks[2], size.threads[0], size.threads[1],
                      size.threads[2], size.shared_bytes, stream.handle(), pointers.data(), nullptr);
  }
  stream.synchronize();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Array* const array = std::get_if<Array>(&arguments[i]);
    if (array != nullptr && is_written(kernel.parameters[i]) && array->data() != placed[i].data()) {
      runtime::assign(context, *array, runtime::placed_on(context, array->device(), placed[i]));
    }
  }
}

}  // namespace
}  // namespace arrays::user_kernels

Report UserKernel::launch(Context& context, const LaunchSize& size,
                          const std::vector<KernelArgument>& arguments) const {
  const arrays::user_kernels::Compiled& kernel = *compiled_;
  const std::string operation = "kernel " + io::quoted(kernel.name);
  if (arguments.size() != kernel.parameters.size()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} takes {} arguments ({}), and was given {}", operation, kernel.parameters.size(),
                            fmt::join(kernel.parameters, ", "), arguments.size()),
                "Pass one for each parameter.");
  }
  std::vector<std::uint64_t> words(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    words[i] = arrays::user_kernels::convert_argument(kernel, i, arguments[i]);
    if (const Array* const array = std::get_if<Array>(&arguments[i]);
        array != nullptr && arrays::user_kernels::is_written(kernel.parameters[i])) {
      runtime::require_writable(context, operation, *array);
    }
  }
  if (!context.device().is_cuda()) {
    throw Error(ErrorCode::no_device,
                fmt::format("{} needs a GPU, and the context is on the CPU ({})", operation, context.device_reason()),
                "Use a GPU, or write it as a functor for certa::transform, which runs on both.");
  }
  if (const int architecture = cuda::compute_capability(context.device().index); architecture != kernel.architecture) {
    throw Error(ErrorCode::no_kernel_image,
                fmt::format("{} was compiled for sm_{}, but {} is sm_{}", operation, kernel.architecture,
                            context.device_name(), architecture),
                "Make the kernel with the context that launches it.");
  }
  try {
    return runtime::run_checked(context.executor(), operation, runtime::Inputs::overwritten, [&](Device) {
      arrays::user_kernels::run(context, kernel, operation, size, arguments, words);
      return runtime::AttemptReport{"NVRTC", "", Outcome::none, 0, 0, kernel.warnings};
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kernel_fault) {
      throw;
    }
    throw Error(error.code(), error.message(),
                "Check the kernel's indices against its arrays' sizes; compute-sanitizer finds the line. CUDA is dead "
                "until the process restarts, but CPU work goes on.");
  }
}

}  // namespace certa
