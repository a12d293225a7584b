// The functions of certa.h that move arrays between the caller's buffers and a context. session.hpp has the wrappers
// `guarded` and `making`, and buffers.hpp has the checks `whole` and `room`.
#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

int32_t certa_array_create(uint64_t context, int32_t dtype, const int64_t* shape, int64_t rank, const void* data,
                           int64_t bytes, uint64_t* array) {
  return making(context, array, [&](Session& session) -> Session::Object {
    constexpr std::int64_t max_rank = 32;
    require_range(rank, 0, max_rank, "rank");
    Buffer(shape, rank, "shape").whole(DType::int64, {rank});
    const Array given = Buffer(data, bytes, "data").whole(choice<DType>(dtypes, dtype, "dtype"), {shape, shape + rank});
    if (session.context().device().is_cuda()) {
      return given.to_device(session.context());
    }
    // The caller may free its buffer, so an array on the CPU is a copy too.
    Array copy = Array::empty(given.dtype(), given.shape());
    deliver(session.context(), given, copy);
    return copy;
  });
}

int32_t certa_array_describe(uint64_t context, uint64_t array, int32_t* dtype, int64_t* rank, int64_t* shape,
                             int64_t shape_length) {
  return guarded(context, [&](Session& session) {
    const Array& stored = session.array(array);
    output(dtype, "dtype") = constant_of(stored.dtype());
    output(rank, "rank") = std::ssize(stored.shape());
    Buffer(shape, shape_length, "shape").room(DType::int64, {*rank});
    std::ranges::copy(stored.shape(), shape);
  });
}

int32_t certa_array_read(uint64_t context, uint64_t array, void* data, int64_t bytes) {
  return guarded(context, [&](Session& session) {
    const Array& stored = session.array(array);
    deliver(session.context(), stored, Buffer(data, bytes, "data").room(stored.dtype(), stored.shape()));
  });
}
