// A CUDA driver with one pretend GPU. It runs the runtime's own kernels on the host, and does nothing
// for any other. STAND_IN holds its faults as " key=number" pairs: an entry point's name with the status
// to return (or hang, crash or leave), or one of the settings read below.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <thread>

#include "cuda/integrity.hpp"
#include "pricing/cuda/arguments.hpp"

namespace {

/// It allocates nothing, since the fault campaign makes `new` throw.
const char* setting(std::string_view key) {
  for (const char* at = std::getenv("STAND_IN"); at != nullptr; at = std::strchr(at, ' ')) {
    at += *at != '\0' ? 1 : 0;
    if (std::string_view(at).starts_with(key) && at[key.size()] == '=') {
      return at + key.size() + 1;
    }
  }
  return nullptr;
}

int number(const char* key, int otherwise) {
  const char* text = setting(key);
  return text == nullptr ? otherwise : std::stoi(text);
}

int status(const char* entry) {
  const std::string_view fault = setting(entry) == nullptr ? "0" : setting(entry);
  while (fault.starts_with("hang")) {
    std::this_thread::sleep_for(std::chrono::hours(1));
  }
  if (fault.starts_with("crash")) {
    // Windows would not take a raised SIGSEGV for a crash.
    *static_cast<volatile char*>(const_cast<char*>(entry)) = 0;
  }
  if (fault.starts_with("leave")) {
    std::_Exit(0);
  }
  return static_cast<int>(std::strtol(fault.begin(), nullptr, 10));
}

template <class T>
int give(const char* entry, T* to, T value) {
  const int result = status(entry);
  if (result == 0) {
    *to = value;
  }
  return result;
}

int some_object = 0;
void* const handle = &some_object;
int probe_function = 0;
int checksums_function = 0;
int read_back_function = 0;
int retained_contexts = 0;
int pool_blocks = 0;

/// The real driver follows a stream's handle without checking it.
void use_stream(void* stream) {
  if (stream != nullptr && stream != handle && number("callers_stream_is_destroyed", 0) != 0) {
    std::raise(SIGSEGV);
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

int cuInit(unsigned /*flags*/) { return status(__func__); }
int cuDriverGetVersion(int* version) { return give(__func__, version, number("version", 99000)); }
int cuDeviceGetCount(int* count) { return give(__func__, count, number("count", 1)); }
int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) { return give(__func__, bytes, std::size_t{5} << 30); }

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  const int result = give(__func__, context, handle);
  retained_contexts += result == 0 ? 1 : 0;
  return result;
}

int cuDevicePrimaryCtxRelease_v2(int /*device*/) {
  --retained_contexts;
  return 0;
}

int cuDevicePrimaryCtxGetState(int /*device*/, unsigned* /*flags*/, int* active) {
  return give(__func__, active, retained_contexts > 0 ? 1 : 0);
}

int cuCtxGetId(void* /*context*/, unsigned long long* id) {
  return give<unsigned long long>(__func__, id, number("context_id", 1));
}

int cuCtxSynchronize() { return status(__func__); }
int cuCtxPushCurrent_v2(void* /*context*/) { return status(__func__); }
int cuCtxPopCurrent_v2(void** context) { return give(__func__, context, handle); }
int cuStreamCreateWithPriority(void** stream, unsigned /*flags*/, int /*priority*/) {
  return give(__func__, stream, handle);
}
int cuStreamSynchronize(void* stream) {
  use_stream(stream);
  return status(__func__);
}

int cuModuleLoadData(void** module, const void* /*image*/) { return give(__func__, module, handle); }

int cuModuleGetGlobal_v2(void** address, std::size_t* /*bytes*/, void* /*module*/, const char* /*name*/) {
  static std::uint32_t variable = 0;
  return give(__func__, address, static_cast<void*>(&variable));
}

/// certa asks only for the architecture that a kernel was compiled for.
int cuFuncGetAttribute(int* value, int /*attribute*/, void* /*function*/) { return give(__func__, value, 75); }
int cuFuncSetAttribute(void* /*function*/, int /*attribute*/, int /*value*/) { return status(__func__); }
int cuLaunchKernelEx(const void* /*config*/, void* /*function*/, void** /*parameters*/, void** /*extra*/) {
  return status(__func__);
}
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void* /*function*/, int /*threads*/,
                                                std::size_t /*shared*/) {
  return give(__func__, blocks, 1);
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::strncpy(name, "Stand-in GPU", size);
  return status(__func__);
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int capability = number(device == 0 ? "capability" : "later_capability", 90);
  const std::map<int, int> values{{16, 13},
                                  {20, number("compute_mode", 0)},
                                  {75, capability / 10},
                                  {76, capability % 10},
                                  {35, number("tcc", 0)},
                                  {97, 65536},
                                  {115, number("pools", 0)}};
  return give(__func__, value, values.contains(attribute) ? values.at(attribute) : 0);
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *total = std::size_t{5} << 30;
  return give(__func__, free, std::size_t{12345});
}

int cuMemAlloc_v2(void** memory, std::size_t bytes) {
  const int result = status(__func__);
  *memory = result == 0 ? std::calloc(bytes, 1) : nullptr;
  return result;
}

int cuMemFree_v2(void* memory) {
  pool_blocks -= pool_blocks > 0 ? 1 : 0;
  std::free(memory);
  return 0;
}

int cuMemPoolCreate(void** pool, const void* /*properties*/) { return give(__func__, pool, handle); }
int cuMemPoolSetAttribute(void* /*pool*/, int /*attribute*/, void* /*value*/) { return 0; }

int cuMemAllocFromPoolAsync(void** memory, std::size_t bytes, void* /*pool*/, void* stream) {
  use_stream(stream);
  ++pool_blocks;
  return cuMemAlloc_v2(memory, bytes);
}

int cuMemFreeAsync(void* memory, void* stream) {
  use_stream(stream);
  return cuMemFree_v2(memory);
}

/// For the tests, which see by these what certa still holds.
int stand_in_retained_contexts() { return retained_contexts; }
int stand_in_pool_blocks() { return pool_blocks; }

int cuMemHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) { return cuMemAlloc_v2(memory, bytes); }
int cuMemFreeHost(void* memory) {
  std::free(memory);
  return 0;
}

int cuMemsetD8Async(void* to, unsigned char value, std::size_t bytes, void* /*stream*/) {
  std::memset(to, value, bytes);
  return status(__func__);
}

int cuMemcpyAsync(void* to, const void* from, std::size_t bytes, void* /*stream*/) {
  std::memcpy(to, from, bytes);
  if (static_cast<int>(bytes) == number("spoil_copies_of", 0)) {
    static_cast<unsigned char*>(to)[bytes - 1] ^= 1;
  }
  return status(__func__);
}

int cuModuleGetFunction(void** function, void* /*module*/, const char* name) {
  const std::string_view symbol = name;
  void* found = handle;
  if (symbol == "certa_probe") {
    found = &probe_function;
  } else if (symbol == "certa_checksums") {
    found = &checksums_function;
  } else if (symbol == "certa_read_back") {
    found = &read_back_function;
  }
  return give(__func__, function, found);
}

int cuLaunchKernel(void* function, unsigned blocks, unsigned /*y*/, unsigned /*z*/, unsigned threads, unsigned /*y*/,
                   unsigned /*z*/, unsigned /*shared*/, void* /*stream*/, void** parameters, void** /*extra*/) {
  using namespace certa::cuda;
  if (function != handle || number("prices_are_zero", 0) != 0) {
    ++**static_cast<std::uint32_t**>(parameters[1]);
  }
  if (function == &probe_function && number("idle", 0) == 0) {
    const auto& arguments = *static_cast<ProbeArguments*>(parameters[0]);
    for (unsigned i = 0; i < blocks * threads; ++i) {
      arguments.answers[i] = probe_answer(arguments.seed, i);
    }
  } else if (function == handle && number("prices_are_zero", 0) != 0) {
    const auto& arguments = *static_cast<certa::pricing::KernelArguments*>(parameters[0]);
    arguments.readback->summary.finished_rows = arguments.batch.rows;
    arguments.readback->samples[0] = {
        .option = arguments.batch.option(0), .value = 0, .error_bound = 1e-12, .status = certa::PriceStatus::ok};
  } else if (function == &checksums_function) {
    const auto& arguments = *static_cast<ChecksumArguments*>(parameters[0]);
    for (const ChecksumJob& job : std::span(arguments.jobs, blocks / arguments.blocks_per_job)) {
      *job.total += job.share(0, 1);
    }
  } else if (function == &read_back_function) {
    const auto& [from, words, ledger, totals, copy, seals] = *static_cast<ReadBackArguments*>(parameters[0]);
    for (const ReadBackArguments::Seal& seal : seals) {
      ledger->read_balance[0] -= std::reduce(seal.words, seal.words + seal.count);
    }
    std::copy_n(from, words, copy);
    *totals = {.launches = ledger->launches,
               .upload_balance = ledger->upload_balance,
               .download_sum = ledger->download_sum,
               .read_balance = std::reduce(std::begin(ledger->read_balance), std::end(ledger->read_balance)),
               .checksum_of_words = certa::math::checksum_of_bytes(from, 0, 4 * words)};
  }
  return status(__func__);
}
}
// NOLINTEND(readability-identifier-naming)
