// cuSPARSE's product of a CSR matrix and a vector, as a baseline. Only the benchmarks use cuSPARSE, so they load it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "certa/sparse.hpp"
#include "cuda/stream.hpp"
#include "cuda/vendor.hpp"
#include "platform/fork.hpp"
#include "platform/library_search.hpp"
#include "runtime/executor.hpp"

/// Calls `X(member, symbol, signature)` for each function. A void pointer stands for a handle or a descriptor, and an
/// int for an enumeration. tests/interfaces/cusparse.cpp compares this list, and the constants below, with cusparse.h.
#define CERTA_CUSPARSE_FUNCTIONS(X)                                                                 \
  X(create, cusparseCreate, int(void**))                                                            \
  X(destroy, cusparseDestroy, int(void*))                                                           \
  X(set_stream, cusparseSetStream, int(void*, void*))                                               \
  X(create_csr, cusparseCreateCsr,                                                                  \
    int(void**, std::int64_t, std::int64_t, std::int64_t, void*, void*, void*, int, int, int, int)) \
  X(destroy_matrix, cusparseDestroySpMat, int(void*))                                               \
  X(create_vector, cusparseCreateDnVec, int(void**, std::int64_t, void*, int))                      \
  X(destroy_vector, cusparseDestroyDnVec, int(void*))                                               \
  X(spmv_buffer_size, cusparseSpMV_bufferSize,                                                      \
    int(void*, int, const void*, void*, void*, const void*, void*, int, int, std::size_t*))         \
  X(spmv_preprocess, cusparseSpMV_preprocess,                                                       \
    int(void*, int, const void*, void*, void*, const void*, void*, int, int, void*))                \
  X(spmv, cusparseSpMV, int(void*, int, const void*, void*, void*, const void*, void*, int, int, void*))

namespace certa::cli::cusparse {

inline constexpr cuda::NvidiaLibrary library{.title = "cuSPARSE",
                                             .stem = "cusparse",
                                             .version_in_12 = 12,
                                             .version_in_13 = 12,
                                             .wheel = "cusparse",
                                             .get_property = "cusparseGetProperty"};

inline constexpr int status_allocation_failed = 2;
inline constexpr int int32_indices = 2;
inline constexpr int index_base_zero = 0;
inline constexpr int not_transposed = 0;
inline constexpr int float32_values = 0;
inline constexpr int float64_values = 1;
inline constexpr int csr_algorithm_1 = 2;
inline constexpr int csr_algorithm_2 = 3;

template <class Signature>
struct Function {
  Signature* address;
  const char* name;
};

struct Functions {
#define CERTA_DECLARE_MEMBER(member, symbol, ...) Function<__VA_ARGS__> member;
  CERTA_CUSPARSE_FUNCTIONS(CERTA_DECLARE_MEMBER)
#undef CERTA_DECLARE_MEMBER
};

/// Loads cuSPARSE on the first call. Throws library_missing, library_wrong_version or library_wrong_bitness.
inline const Functions& functions() {
  return platform::made_once([] {
    const platform::Library loaded = cuda::load_nvidia_library(library).library;
    Functions found{};
#define CERTA_FIND_MEMBER(member, symbol, ...)                                                                \
  found.member = {                                                                                            \
      .address = reinterpret_cast<decltype(found.member.address)>(platform::require_symbol(loaded, #symbol)), \
      .name = #symbol};
    CERTA_CUSPARSE_FUNCTIONS(CERTA_FIND_MEMBER)
#undef CERTA_FIND_MEMBER
    return found;
  });
}

}  // namespace certa::cli::cusparse

namespace certa::cli {

/// Computes y = A x, after the preprocessing that cuSPARSE offers. The arrays are on the context's GPU, and must
/// outlive this object.
class CusparseProduct {
 public:
  /// Which of these is faster depends on the matrix.
  static constexpr std::array algorithms{cusparse::csr_algorithm_1, cusparse::csr_algorithm_2};

  CusparseProduct(Context& context, const Shape& shape, const Compressed& csr, const Array& x, const Array& y,
                  int algorithm)
      : api_(cusparse::functions()),
        stream_(context.executor().stream()),
        value_type_(x.dtype() == DType::float64 ? cusparse::float64_values : cusparse::float32_values),
        algorithm_(algorithm) {
    const cuda::Scope scope(stream_.gpu(), "bench");
    handle_ = create(api_.create, api_.destroy);
    call(api_.set_stream, handle_.get(), stream_.handle());
    matrix_ = create(api_.create_csr, api_.destroy_matrix, shape[0], shape[1], csr.values.size(), csr.offsets.address(),
                     csr.indices.address(), csr.values.address(), cusparse::int32_indices, cusparse::int32_indices,
                     cusparse::index_base_zero, value_type_);
    x_ = create(api_.create_vector, api_.destroy_vector, x.size(), x.address(), value_type_);
    y_ = create(api_.create_vector, api_.destroy_vector, y.size(), y.address(), value_type_);
    std::size_t bytes = 0;
    call_with_operands(api_.spmv_buffer_size, &bytes);
    // The extra byte gives the buffer an address even if cuSPARSE needs none.
    scratch_ = stream_.allocate(static_cast<std::int64_t>(bytes) + 1);
    call_with_operands(api_.spmv_preprocess, scratch_.get());
  }

  /// Queues one product, and does not wait for it.
  void queue() const {
    const cuda::Scope scope(stream_.gpu(), "bench");
    call_with_operands(api_.spmv, scratch_.get());
  }

  void wait() const {
    const cuda::Scope scope(stream_.gpu(), "bench");
    stream_.synchronize();
  }

 private:
  template <class Signature, class... Values>
  void call(const cusparse::Function<Signature>& function, Values... values) const {
    if (const int status = function.address(values...); status != 0) {
      cuda::fail_in_library(stream_, function.name, status, status == cusparse::status_allocation_failed);
    }
  }

  /// Makes a handle or a descriptor, which is destroyed with its last owner.
  template <class Signature, class... Values>
  std::shared_ptr<void> create(const cusparse::Function<Signature>& constructor,
                               const cusparse::Function<int(void*)>& destructor, Values... values) const {
    void* made = nullptr;
    call(constructor, &made, values...);
    return {made, [&gpu = stream_.gpu(), destroy = destructor.address](void* object) {
              cuda::release_quietly(gpu, [&] { destroy(object); });
            }};
  }

  /// The three functions of y = alpha A x + beta y differ only in their last argument.
  template <class Signature, class Last>
  void call_with_operands(const cusparse::Function<Signature>& function, Last last) const {
    static constexpr double one_as_float64 = 1;
    static constexpr float one_as_float32 = 1;
    // Its bytes are all zero, so it also reads as a float32 zero.
    static constexpr double beta = 0;
    const void* const alpha =
        value_type_ == cusparse::float64_values ? static_cast<const void*>(&one_as_float64) : &one_as_float32;
    call(function, handle_.get(), cusparse::not_transposed, alpha, matrix_.get(), x_.get(), &beta, y_.get(),
         value_type_, algorithm_, last);
  }

  const cusparse::Functions& api_;
  cuda::Stream& stream_;
  int value_type_;
  int algorithm_;
  std::shared_ptr<void> handle_, matrix_, x_, y_, scratch_;
};

}  // namespace certa::cli
