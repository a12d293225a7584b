// A GPU's properties, the state that the whole process shares for it, and the Scope that makes it current. In this file
// a "context" is CUDA's, not a certa::Context.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/embedded.hpp"
#include "certa/detail/architecture.hpp"
#include "cuda/deferred_frees.hpp"
#include "cuda/driver.hpp"
#include "cuda/failures.hpp"

namespace certa::cuda {

/// These need no context, so they work on a GPU that cannot compute.
int attribute(int device, Attribute which);
std::string device_name(int device);
/// 90 for compute capability 9.0.
int compute_capability(int device);

/// The free bytes of a GPU, which only a context can tell. Any context that this makes is destroyed again, since it
/// would take hundreds of megabytes. Throws device_busy rather than take an exclusive GPU from another process for a
/// moment.
std::int64_t free_memory_without_keeping_a_context(int device);

/// What the process holds for one GPU. It uses the primary context, as the CUDA runtime does, so
/// pointers and streams pass freely between certa and other libraries.
class Gpu {
 public:
  /// Made on first use, and never destroyed.
  static Gpu& at(int index);

  int index() const { return index_; }
  const std::string& name() const { return name_; }
  Handle context() const { return context_; }
  /// Null on a GPU without stream-ordered allocation.
  Handle pool() const { return pool_; }

  DeferredFrees& deferred_frees() { return deferred_frees_; }
  /// Throws device_lost if other code has reset the context, since every handle that certa holds is then dead.
  void require_same_context() const;

  /// These two need a Scope. `function` loads the fat binary on its first use, and allows the function `shared_bytes`
  /// of dynamic shared memory.
  std::int64_t free_memory() const;
  Handle function(const base::Embedded& image, const char* symbol, unsigned shared_bytes = 0);
  /// The features that certa's kernels were compiled with. They are fewer than the GPU's if the driver had to compile
  /// the PTX of an older architecture.
  certa::detail::Features features_of_code() const { return certa::detail::features_of(capability_of_code_); }

 private:
  explicit Gpu(int index);

  int index_;
  std::string name_;
  Handle context_ = nullptr;
  /// A context that is reset keeps its handle but gets a new number. 0 if the driver numbers none.
  unsigned long long context_id_ = 0;
  Handle pool_ = nullptr;
  /// The first kernel that is loaded sets this, and that is the probe which comes before any other work.
  int capability_of_code_ = 0;
  DeferredFrees deferred_frees_;
  std::mutex mutex_;
  std::map<const void*, Handle> modules_;
  struct Function {
    Handle handle;
    unsigned allowed_shared_bytes = 0;
  };
  std::map<std::string, Function, std::less<>> functions_;
};

/// Makes a GPU current for this thread, and restores the caller's afterwards. Every use of a GPU
/// lies inside one. It refuses to start after a sticky fault, and `operation` heads any error.
class Scope {
 public:
  Scope(const Gpu& gpu, std::string_view operation);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Activity outer_;
};

/// Calls `release` in a Scope and ignores any error, as a destructor must. After a sticky fault or a fork there is
/// nothing left to release.
template <class Release>
void release_quietly(const Gpu& gpu, const Release& release) noexcept {
  try {
    const Scope scope(gpu, "releasing");
    release();
  } catch (...) {
    return;
  }
}

}  // namespace certa::cuda
