// cuSPARSE's product of a CSR matrix and a vector, as a baseline.
#pragma once

#include <functional>
#include <string>

#include "certa/sparse.hpp"
#include "cuda/stream.hpp"
#include "cuda/vendor.hpp"
#include "platform/library_search.hpp"
#include "runtime/executor.hpp"

namespace certa::cli {

/// Writes into `y`, after the preprocessing that cuSPARSE offers.
class CusparseProduct {
 public:
  /// CUSPARSE_SPMV_CSR_ALG1 and 2. Which is faster depends on the matrix.
  static constexpr int algorithms[] = {2, 3};

  CusparseProduct(Context& context, const Shape& shape, const Compressed& csr, const Array& x, const Array& y,
                  int algorithm)
      : stream_(context.executor().stream()), type_(x.dtype() == DType::float64 ? 1 : 0), algorithm_(algorithm) {
    constexpr int int32_indices = 2;
    const cuda::Scope scope(stream_.gpu(), "bench");
    handle_ = create("Create", "Destroy");
    call("SetStream", handle_.get(), stream_.handle());
    matrix_ = create("CreateCsr", "DestroySpMat", shape[0], shape[1], csr.values.size(), csr.offsets.data(),
                     csr.indices.data(), csr.values.data(), int32_indices, int32_indices, 0, type_);
    x_ = create("CreateDnVec", "DestroyDnVec", x.size(), x.data(), type_);
    y_ = create("CreateDnVec", "DestroyDnVec", y.size(), y.data(), type_);
    std::int64_t bytes = 0;
    multiply("SpMV_bufferSize", &bytes);
    scratch_ = stream_.allocate(bytes + 1);
    multiply("SpMV_preprocess", scratch_.get());
  }

  void queue() const {
    const cuda::Scope scope(stream_.gpu(), "bench");
    multiply("SpMV", scratch_.get());
  }

  void wait() const {
    const cuda::Scope scope(stream_.gpu(), "bench");
    stream_.synchronize();
  }

 private:
  static void* symbol(const std::string& name) {
    return platform::require_symbol(cuda::vendor_library(cuda::Vendor::cusparse).library, "cusparse" + name);
  }

  template <class... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    constexpr int allocation_failed = 2;
    if (const int status = platform::call_symbol<int>(symbol(name), arguments...); status != 0) {
      cuda::fail_in_library(stream_, "cusparse" + name, status, status == allocation_failed);
    }
  }

  template <class... Arguments>
  std::shared_ptr<void> create(const std::string& maker, const std::string& destroyer, Arguments... arguments) const {
    void* made = nullptr;
    call(maker, &made, arguments...);
    return {made, [&gpu = stream_.gpu(), destroy = symbol(destroyer)](void* object) {
              cuda::release_quietly(gpu, [&] { platform::call_symbol<int>(destroy, object); });
            }};
  }

  void multiply(const char* name, void* last) const {
    static constexpr double one = 1;
    static constexpr float narrow_one = 1;
    static constexpr double zero = 0;  // As a float too.
    call(name, handle_.get(), 0, type_ == 1 ? static_cast<const void*>(&one) : &narrow_one, matrix_.get(), x_.get(),
         &zero, y_.get(), type_, algorithm_, last);
  }

  cuda::Stream& stream_;
  int type_;
  int algorithm_;
  std::shared_ptr<void> handle_, matrix_, x_, y_, scratch_;
};

}  // namespace certa::cli
