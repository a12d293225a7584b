// The functions of certa.h that move arrays between the caller's buffers and a context. session.hpp has the wrappers
// `guarded` and `making`, and buffers.hpp has the checks `whole` and `room`.
#include "runtime/arrays.hpp"

#include <fmt/core.h>

#include "capi/session.hpp"
#include "certa/certa.h"
#include "certa/lazy_array.hpp"
#include "runtime/queue.hpp"

using namespace certa;
using namespace certa::capi;

namespace {

Shape shape_from(const int64_t* shape, int64_t rank) {
  constexpr std::int64_t max_rank = 32;
  require_range(rank, 0, max_rank, "rank");
  Buffer(shape, rank, "shape").whole(DType::int64, {rank});
  return {shape, shape + rank};
}

}  // namespace

int32_t certa_array_create(uint64_t context, int32_t dtype, const int64_t* shape, int64_t rank, const void* data,
                           int64_t bytes, uint64_t* array) {
  return making(context, array, [&](Session& session) -> Session::Object {
    const Array given =
        Buffer(data, bytes, "data").whole(choice<DType>(dtypes, dtype, "dtype"), shape_from(shape, rank));
    if (session.context().device().is_cuda()) {
      return given.to_device(session.context());
    }
    // The caller may free its buffer, so an array on the CPU is a copy too.
    Array copy = Array::empty(session.context(), given.dtype(), given.shape());
    runtime::assign(session.context(), copy, given);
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

int32_t certa_array_write(uint64_t context, uint64_t array, const void* data, int64_t bytes) {
  return guarded(context, [&](Session& session) {
    const Array& stored = session.array(array);
    const Array given = Buffer(data, bytes, "data").whole(stored.dtype(), stored.shape());
    runtime::assign(session.context(), stored, given);
  });
}

int32_t certa_array_slice(uint64_t context, uint64_t array, int32_t axis, int64_t start, int64_t count, int64_t step,
                          uint64_t* view) {
  return making(context, view, [&](Session& session) -> Session::Object {
    const Array& stored = session.array(array);
    const std::int64_t rank = std::ssize(stored.shape());
    require_range(axis, -rank, rank - 1, "axis");
    const std::int64_t place = axis < 0 ? axis + rank : axis;
    const std::int64_t length = stored.shape()[place];
    const __int128 last = start + __int128{step} * (__int128{count} - 1);
    if (step == 0 || count < 0 || (count > 0 && (start < 0 || start >= length || last < 0 || last >= length))) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("certa_array_slice: {} positions from {} in steps of {} do not lie in an axis of length {}",
                      count, start, step, length),
          "Count from 0, keep the last position inside the axis, and give a step other than 0.");
    }
    std::vector<Subscript> subscripts(place, Slice{});
    subscripts.emplace_back(count > 0 ? Slice{.start = start, .step = step} : Slice{.stop = 0});
    const LazyArray stepped = LazyArray::borrow(session.context(), stored).slice(subscripts);
    subscripts.back() = Slice{.stop = count};
    return detail::share(stepped.slice(subscripts));
  });
}

int32_t certa_array_reshape(uint64_t context, uint64_t array, const int64_t* shape, int64_t rank, uint64_t* view) {
  return making(context, view, [&](Session& session) -> Session::Object {
    const LazyArray stored = LazyArray::borrow(session.context(), session.array(array));
    const LazyArray reshaped = stored.reshape(shape_from(shape, rank));
    if (!reshaped.shares_memory_with(stored)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("certa_array_reshape: this slice has no view of shape {}", to_string(reshaped.shape())),
                  "Copy it into a new array with certa_array_assign, and reshape that.");
    }
    return detail::share(reshaped);
  });
}

int32_t certa_array_assign(uint64_t context, uint64_t to, uint64_t from) {
  return guarded(context, [&](Session& session) {
    const LazyArray target = LazyArray::borrow(session.context(), session.array(to));
    target.assign(LazyArray::borrow(session.context(), session.array(from)));
    session.report = evaluate({{target}});
  });
}
