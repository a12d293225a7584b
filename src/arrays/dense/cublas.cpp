#include <fmt/core.h>

#include "arrays/dense/library.hpp"
#include "cuda/vendor.hpp"
#include "math/any_array.hpp"
#include "platform/library_search.hpp"
#include "platform/system.hpp"

namespace certa::arrays::dense {
namespace {

/// A context's cuBLAS handle.
class Cublas {
 public:
  explicit Cublas(runtime::Executor& executor) : stream_(executor.stream()) {
    require(platform::call_symbol<int>(symbol("cublasCreate_v2"), &handle_), "cublasCreate_v2");
    call("cublasSetStream_v2", stream_.handle());
  }
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas() {
    cuda::release_quietly(stream_.gpu(), [this] { call("cublasDestroy_v2"); });
  }

  template <class... Arguments>
  void call(const std::string& name, Arguments... arguments) {
    require(platform::call_symbol<int>(symbol(name), handle_, arguments...), name);
  }

  void choose_math(bool allow_tf32) {
    // Pedantic arithmetic may be slower, so it serves only to overrule the environment.
    constexpr int plain = 0, pedantic = 2, tf32 = 3;
    const int full = precision_override().empty() ? plain : pedantic;
    if (const int wanted = allow_tf32 ? tf32 : full; wanted != math_) {
      call("cublasSetMathMode", wanted);
      math_ = wanted;
    }
  }

 private:
  static void* symbol(const std::string& name) {
    return platform::require_symbol(cuda::vendor_library(cuda::Vendor::cublas).library, name);
  }

  void require(int status, const std::string& name) {
    constexpr int allocation_failed = 3;
    if (status != 0) {
      cuda::fail_in_library(stream_, name, status, status == allocation_failed);
    }
  }

  cuda::Stream& stream_;
  void* handle_ = nullptr;
  int math_ = 0;
};

}  // namespace

std::string precision_override() {
  for (const char* variable :
       {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION"}) {
    if (const auto value = platform::environment(variable); value && *value != "0") {
      return fmt::format("{}={}", variable, *value);
    }
  }
  return {};
}

void call_cublas(const runtime::Queue& queue, const BlasCall& call) {
  auto& cublas = queue.executor().cache<Cublas>();
  cublas.choose_math(call.allow_tf32);
  const char letter =
      math::visit_floating(call.dtype, []<class T>(T) { return static_cast<char>(math::type_letter<T> - 'a' + 'A'); });
  const std::string function =
      fmt::format("cublas{}{}{}_64", letter, name(call.routine), call.batch > 1 ? "StridedBatched" : "_v2");
  const BlasScalar alpha(call.alpha, call.dtype);
  const BlasScalar beta(call.beta, call.dtype);
  const auto op = [](char code) { return static_cast<int>(std::string_view("NTC").find(code)); };
  const int right = 1;
  const int fill = call.lower ? 0 : 1;
  const int diagonal = call.unit_diagonal ? 1 : 0;
  const auto& [a, b, c] = std::tie(call.a, call.b, call.c);
  switch (call.routine) {
    case Routine::gemm:
      if (call.batch > 1) {
        cublas.call(function, op(call.op_a), op(call.op_b), call.m, call.n, call.k, alpha.get(), a.data, a.leading,
                    a.batch_stride, b.data, b.leading, b.batch_stride, beta.get(), c.data, c.leading, c.batch_stride,
                    call.batch);
      } else {
        cublas.call(function, op(call.op_a), op(call.op_b), call.m, call.n, call.k, alpha.get(), a.data, a.leading,
                    b.data, b.leading, beta.get(), c.data, c.leading);
      }
      break;
    case Routine::symm:
    case Routine::hemm:
      cublas.call(function, right, fill, call.m, call.n, alpha.get(), a.data, a.leading, b.data, b.leading, beta.get(),
                  c.data, c.leading);
      break;
    case Routine::syrk:
    case Routine::herk:
      cublas.call(function, fill, op(call.op_a), call.n, call.k, alpha.get(), a.data, a.leading, beta.get(), c.data,
                  c.leading);
      break;
    case Routine::syr2k:
    case Routine::her2k:
      cublas.call(function, fill, op(call.op_a), call.n, call.k, alpha.get(), a.data, a.leading, b.data, b.leading,
                  beta.get(), c.data, c.leading);
      break;
    case Routine::trmm:
      cublas.call(function, right, fill, op('N'), diagonal, call.m, call.n, alpha.get(), a.data, a.leading, c.data,
                  c.leading, c.data, c.leading);
      break;
    case Routine::trsm:
      cublas.call(function, right, fill, op('N'), diagonal, call.m, call.n, alpha.get(), a.data, a.leading, c.data,
                  c.leading);
      break;
  }
}

}  // namespace certa::arrays::dense
