#include <fmt/core.h>

#include "arrays/primitives/front.hpp"
#include "arrays/primitives/host_map.hpp"
#include "arrays/primitives/kernel_list.hpp"
#include "math/any_array.hpp"

namespace certa {
namespace arrays::primitives {
namespace {

using runtime::Queue;

constexpr std::string_view operation = "map";
constexpr int sample_size = 32;

/// Libraries differ by a few units in the last place, and near overflow in whether they get there.
template <class Number>
Judgement compare(Number found, Number expected, DType dtype) {
  if constexpr (std::is_integral_v<Number>) {
    return Judgement::exact(found == expected);
  } else {
    const Precision precision = math::visit_floating(dtype, []<class T>(T) { return precision_of<T>(); });
    const auto wide = cast<Complex<double>>(expected);
    if (is_same(found, expected)) {
      return {};
    }
    if (magnitude(wide) < precision.largest) {
      return Judgement::within(magnitude(cast<Complex<double>>(found) - wide),
                               128 * precision.unit_roundoff * magnitude(wide) + precision.smallest_normal);
    }
    return magnitude(cast<Complex<double>>(found)) < precision.largest / 2 ? Judgement::exact(false)
                                                                           : Judgement{0, Judgement::inconclusive};
  }
}

template <class T>
Judgement check_sample(const Queue& queue, const Map<T>& task, std::int64_t size) {
  using Sample = typename SampleMap<T>::Sample;
  std::vector<Sample> samples(sample_size);
  const std::shared_ptr<void> taken = queue.allocate(sample_size * sizeof(Sample));
  const std::uint64_t seed = runtime::fresh_seed();
  queue.run(SampleMap<T>{task, size, seed, static_cast<Sample*>(taken.get())}, sample_size, 1);
  queue.download(samples.data(), taken.get(), sample_size * sizeof(Sample));
  Judgement judgement{};
  for (const Sample& sample : samples) {
    queue.require_that(sample.stamp == seed, "a kernel did not run");
    judgement.merge(
        compare(sample.y, static_cast<typename Map<T>::Number>(task.apply(sample.a, sample.b)), task.y.dtype));
  }
  return judgement;
}

struct Request {
  Function function;
  Arithmetic arithmetic;
  /// The type computed in, and the result's.
  DType working;
  DType result;
  Shape shape;
};

Judgement compute(const Queue& queue, const Request& request, const std::vector<Array>& in, const Array& y,
                  bool checks) {
  const auto operand = [&](std::size_t i) {
    return i < in.size() ? Operand{any_array(in[i]), in[i].size() == 1 ? 0 : 1} : Operand{};
  };
  const auto run = [&]<class T>(T) {
    const Array overflows = queue.array(DType::int64, {std::is_integral_v<T> ? 1 : 0});
    queue.zero(overflows.data(), overflows.bytes());
    const Map<T> task{request.function, request.arithmetic, operand(0),
                      operand(1),       any_array(y),       runtime::elements<std::uint64_t>(overflows)};
    queue.on_gpu() ? queue.run(task, y.size(), 4) : map_on_host(queue, task, y.size());
    if (std::is_integral_v<T> && queue.read(task.overflows) > 0) {
      return Judgement{0, Judgement::overflow};
    }
    return checks && y.size() > 0 ? check_sample(queue, task, y.size()) : Judgement{};
  };
  return is_integer(request.working)            ? run(std::int64_t{})
         : runtime::is_complex(request.working) ? run(StoredComplex<double>{})
         : request.working == DType::float32    ? run(float{})
                                                : run(double{});
}

Result run_map(Context& context, const Request& request, const std::vector<Array>& operands) {
  return first_of(run_primitive(context, operation, "element by element", "a sample recomputed on the host", operands,
                                [&](const Queue& queue, const std::vector<Array>& in, runtime::AttemptReport& verdict) {
                                  const Array y = queue.array(request.result, request.shape);
                                  add_judgement(operation, verdict, compute(queue, request, in, y, queue.checks()));
                                  return std::vector{y};
                                }));
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const std::int64_t first = a[a.size() - back];
    const std::int64_t second = b[b.size() - back];
    if (first != second && first != 1 && second != 1) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("map: shapes {} and {} do not broadcast", to_string(a), to_string(b)),
                  "From the last dimension backwards, make each pair of lengths equal, or one of them 1.");
    }
    shape[shape.size() - back] = first == 1 ? second : first;
  }
  return shape;
}

/// One number is left as it is.
Array broadcast(const Array& array, const Shape& shape) {
  Shape strides(shape.size());
  for (std::size_t back = 1; back <= array.shape().size(); ++back) {
    const std::size_t axis = array.shape().size() - back;
    strides[shape.size() - back] = array.shape()[axis] == 1 ? 0 : array.strides()[axis];
  }
  return array.size() == 1 ? array : runtime::view_of(array, shape, strides);
}

}  // namespace

Array as_integers(const Queue& queue, const Array& array, DType dtype) {
  Array y = queue.array(dtype, array.shape());
  const Judgement found = compute(queue, {Function::floor, {}, dtype, dtype, {}}, {array}, y, queue.checks());
  queue.require_that(found.worst <= 1 && found.flags == 0, "integers changed in a copy");
  return y;
}

}  // namespace arrays::primitives

Result map(Context& context, Function function, const Array& x) {
  using namespace arrays::primitives;
  (function == Function::ceil || function == Function::floor ? require_ordered : require_numeric)(operation, x.dtype());
  const DType working = is_integer(x.dtype()) && function > Function::floor ? DType::float64 : x.dtype();
  const DType result = function == Function::abs ? runtime::real_type(working) : working;
  return run_map(context, {function, {}, working, result, x.shape()}, {x});
}

Result map(Context& context, Arithmetic operation, const Array& a, const Array& b) {
  using namespace arrays::primitives;
  for (const Array* operand : {&a, &b}) {
    (operation >= Arithmetic::minimum ? require_ordered : require_numeric)(arrays::primitives::operation,
                                                                           operand->dtype());
  }
  const bool stays_whole = is_integer(a.dtype()) && is_integer(b.dtype()) && operation != Arithmetic::divide;
  const DType dtype = stays_whole ? std::max(a.dtype(), b.dtype()) : runtime::common_floating(a.dtype(), b.dtype());
  const Shape shape = broadcast_shape(a.shape(), b.shape());
  return run_map(context, {{}, operation, dtype, dtype, shape}, {broadcast(a, shape), broadcast(b, shape)});
}

}  // namespace certa
