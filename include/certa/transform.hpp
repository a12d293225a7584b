/// @file
/// These templates run the caller's own functors. A file that includes this header runs them on the CPU if g++ builds
/// it, and on the CPU or a GPU if nvcc does.
///
/// A functor is marked `CERTA_HOST_DEVICE`, holds its data by value or as pointers from FunctorData, and is safe to
/// call from many threads. The values that it returns are trivially copyable, and may have any size. A merge is a
/// function that combines two values, and must be associative and commutative up to rounding. The order of merging is
/// fixed, so threads, slicing and the device change a result only if they change the functor's own values.
///
/// A functor is taken to be pure, and one call in 64 is made twice as a check, or every call under `Check::strict`. See
/// `SliceOptions::is_pure` for one that is not.
///
/// Work over two dimensions has items, such as options, each with the same number of paths, such as samples.

// certa/detail/sweep.hpp explains the sweep that calls the functor for every item and path.
#pragma once

#include <complex>
#include <limits>
#include <memory>

#include "certa/detail/integer_sum.hpp"
#include "certa/detail/sweep.hpp"
#include "certa/error.hpp"

// Files from g++ and from nvcc may be linked into one program. The templates below differ between the two, so each
// compiler puts them in a namespace of its own.
#ifdef __CUDACC__
#include "certa/detail/sweep.cuh"
#define CERTA_COMPILER_NAMESPACE with_gpu_code
#else
#define CERTA_COMPILER_NAMESPACE without_gpu_code
#endif

#pragma GCC visibility push(default)
namespace certa {

/// The default merge, which makes a reduction a sum.
struct Plus {
  /// Returns `a + b`, so it serves any type that has that operator.
  template <class Value>
  CERTA_HOST_DEVICE Value operator()(const Value& a, const Value& b) const {
    return a + b;
  }
};

/// The result of a reduction or of a Monte Carlo estimate, with the record of how it ran.
template <class Value>
struct Reduced {
  /// The answer, which is always on the host.
  Value value;
  /// Where the work ran and how it was checked. certa checks that every call and merge was made, and that their values
  /// stayed intact in memory. The report's `coverage` is the share of the calls that it made twice.
  Report report;
  /// How many slices the work took, and how long the longest was.
  Slices slices;
};

namespace detail {

// A source gives the functor its arguments: `fetch(item, path)` makes an input, and `apply(functor, input)` makes the
// call. They are separate so that a GPU can fetch several inputs before it needs the first.
//
// Over one dimension, a transform is n items of one path and a reduction is one item of n paths. Either way one of the
// two numbers is 0, so their sum is the index.

struct UnarySource {
  template <class Functor, class Input>
  CERTA_HOST_DEVICE static auto apply(const Functor& functor, const Input& input) {
    return functor(input);
  }
};

/// Calls `functor(i)`.
struct IndexSource : UnarySource {
  static constexpr bool reads_array = false;

  CERTA_HOST_DEVICE static std::int64_t fetch(std::int64_t item, std::int64_t path) { return item + path; }
};

/// Calls `functor(x[i])`.
template <class T>
struct ArraySource : UnarySource {
  static constexpr bool reads_array = true;
  const T* x;
  /// Only the host uses this.
  const Array* array;

  explicit ArraySource(const Array& placed) : x(static_cast<const T*>(placed.address())), array(&placed) {}
  CERTA_HOST_DEVICE T fetch(std::int64_t item, std::int64_t path) const { return x[item + path]; }
};

/// Calls `functor(item, path)`.
struct PairSource {
  static constexpr bool reads_array = false;
  struct Pair {
    std::int64_t item;
    std::int64_t path;
  };

  /// To merge all the values into one, the sweep runs a single item whose paths are the user's items laid end to end.
  /// This is then the number of paths in each of the user's items. It is 0 if the sweep's items are the user's.
  std::int64_t flattened_paths = 0;

  CERTA_HOST_DEVICE Pair fetch(std::int64_t item, std::int64_t path) const {
    return flattened_paths > 0 ? Pair{.item = path / flattened_paths, .path = path % flattened_paths}
                               : Pair{.item = item, .path = path};
  }
  template <class Functor>
  CERTA_HOST_DEVICE static auto apply(const Functor& functor, const Pair& pair) {
    return functor(pair.item, pair.path);
  }
};

/// The merge of a transform. It is never called, as each item has one path.
struct KeepFirst {
  template <class Value>
  CERTA_HOST_DEVICE Value operator()(const Value& a, const Value& /*b*/) const {
    return a;
  }
};

/// The part of a sweep that depends on the user's types. A GPU gets it as a kernel's argument.
template <class Source, class Functor, class Merge>
struct Work {
  static constexpr bool reads_array = Source::reads_array;
  Source source;
  Functor functor;
  Merge merge;
};

/// The type of a complex number's parts, or any other type itself.
template <class T>
struct PartOf {
  using Type = T;
};
template <class T>
struct PartOf<std::complex<T>> {
  using Type = T;
};

/// Whether converting a number from `From` to `To` can drop its fraction, its sign or its digits. Two conversions are
/// usual in sums, and do not count: from an integer to a double, and between signed and unsigned at 64 bits.
template <class From, class To>
constexpr bool narrows() {
  using Source = std::numeric_limits<typename PartOf<From>::Type>;
  using Target = std::numeric_limits<typename PartOf<To>::Type>;
  if (!Source::is_specialized || !Target::is_specialized) {
    return false;
  }
  if (Source::is_integer && sizeof(From) <= sizeof(std::int64_t) &&
      Target::digits >= std::numeric_limits<double>::digits) {
    return false;
  }
  const bool drops_fraction = !Source::is_integer && Target::is_integer;
  const bool drops_sign = Source::is_signed && !Target::is_signed;
  return drops_fraction || drops_sign || Source::digits > Target::digits;
}

/// Whether `Merge` adds integers, whose sum could wrap although each of them fits.
template <class Value, class Merge>
constexpr bool adds_integers() {
  return std::is_integral_v<Value> && !std::is_same_v<Value, bool> && sizeof(Value) <= sizeof(std::int64_t) &&
         (std::is_same_v<Merge, Plus> || std::is_same_v<Merge, std::plus<>> || std::is_same_v<Merge, std::plus<Value>>);
}

/// The product of the two counts. Throws if one is negative, or the product is too large.
std::int64_t calls_in(const char* operation, IndexSpace space);

}  // namespace detail

inline namespace CERTA_COMPILER_NAMESPACE {

/// Whether nvcc compiles this file, so that its functors can run on a GPU.
#ifdef __CUDACC__
inline constexpr bool has_gpu_code = true;
#else
inline constexpr bool has_gpu_code = false;
#endif

/// Read-only data for a functor, placed on the device where the functor will run. It must outlive the calls that use
/// `data()`. While a copy on a GPU lives, the context verifies its checksum after each call that takes a functor.
template <class T>
class FunctorData {
 public:
  /// Copies `values`. T must be trivially copyable, and aligned to at most 16 bytes.
  FunctorData(Context& context, const std::vector<T>& values) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16);
    const Array bytes = Array::empty(DType::uint8, {std::ssize(values), sizeof(T)});
    std::uninitialized_copy(values.begin(), values.end(), static_cast<T*>(bytes.data()));
    table_ = detail::place_functor_table(context, bytes, has_gpu_code);
  }
  /// Takes the elements of an array of T in row-major order. A row-major array that is already on the right device is
  /// shared and not copied. An array of another type is an error.
  FunctorData(Context& context, const Array& array) {
    detail::require_dtype(array, dtype_of<T>());
    table_ = detail::place_functor_table(context, array, has_gpu_code);
  }

  /// Returns the pointer for a functor to capture. It may be a device pointer, so read through it only in a functor.
  const T* data() const { return static_cast<const T*>(table_->address()); }

 private:
  std::shared_ptr<const Array> table_;
};

// What the public functions below share. Nothing here is for users to call.
namespace sweeps {

template <class T>
Array placed_input(Context& context, const Array& x) {
  detail::require_dtype(x, dtype_of<T>());
  return detail::place_functor_input(context, x, has_gpu_code);
}

/// Erases the types of the functor and its merge, and hands them to the library.
template <class Value, class Source, class Functor, class Merge>
detail::SweepResult run(Context& context, const char* operation, IndexSpace space, const Source& source,
                        const Functor& functor, const Merge& merge, const SliceOptions& options, bool to_host) {
  static_assert(std::is_trivially_copyable_v<Value> && alignof(Value) <= 16,
                "a functor's values are moved between devices as bytes, so they must be trivially copyable and aligned "
                "to at most 16 bytes");
  const detail::Work<Source, Functor, Merge> work{.source = source, .functor = functor, .merge = merge};
  const auto accumulate = [&](const detail::SweepLevel& level, std::int64_t step, std::int64_t begin, std::int64_t end,
                              void* totals) {
    detail::accumulate_on_host(work, level, step, begin, end, static_cast<Value*>(totals));
  };
  const auto merge_level = [&](const detail::SweepLevel& level, std::int64_t begin, std::int64_t end) {
    detail::merge_on_host<Value>(work, level, begin, end);
  };
  detail::Sweep sweep{.operation = operation,
                      .space = space,
                      .value_bytes = sizeof(Value),
                      .input = nullptr,
                      .value_mask = detail::value_mask<Value>(),
                      .accumulate = accumulate,
                      .merge = merge_level};
  if constexpr (Source::reads_array) {
    sweep.input = source.array;
  }
#ifdef __CUDACC__
  sweep.launch = [&](detail::SweepKernel kernel, const detail::SweepLevel& level, unsigned blocks, void* stream) {
    return detail::launch_sweep_kernel<Value>(work, kernel, level, blocks, stream);
  };
  sweep.architectures = {__CUDA_ARCH_LIST__};
#endif
  return detail::run_sweep(context, sweep, options, to_host);
}

/// Merges `initial` with the values of each item's paths.
template <class Value, class Source, class Functor, class Merge>
Reduced<std::vector<Value>> reduce_items(Context& context, const char* operation, IndexSpace space,
                                         const Source& source, const Functor& functor, const Value& initial,
                                         const Merge& merge, const SliceOptions& options) {
  static_assert(!detail::narrows<decltype(source.apply(functor, source.fetch(0, 0))), Value>(),
                "the initial value's type would narrow the functor's values: give it their type, as in 0.0 or "
                "std::int64_t{0}");
  if constexpr (detail::adds_integers<Value, Merge>()) {
    // The sum is formed in 128 bits, so that an overflow is seen.
    auto sums = reduce_items(context, operation, space, source, functor, detail::IntegerSum(initial), Plus{}, options);
    std::vector<Value> values;
    values.reserve(sums.value.size());
    for (const detail::IntegerSum& sum : sums.value) {
      values.push_back(detail::narrowed_sum<Value>(operation, sum));
    }
    return {.value = std::move(values), .report = std::move(sums.report), .slices = sums.slices};
  } else {
    detail::SweepResult result =
        run<Value>(context, operation, space, source, functor, merge, options, /*to_host=*/true);
    std::vector<Value> values(space.items, initial);
    if (space.paths > 0) {
      const auto* const totals = static_cast<const Value*>(result.values.data());
      for (std::int64_t item = 0; item < space.items; ++item) {
        values[item] = merge(initial, totals[item]);
      }
    }
    return {.value = std::move(values), .report = std::move(result.report), .slices = result.slices};
  }
}

/// Merges `initial` with all `count` values, as one item.
template <class Value, class Source, class Functor, class Merge>
Reduced<Value> reduce_all(Context& context, std::int64_t count, const Source& source, const Functor& functor,
                          const Value& initial, const Merge& merge, const SliceOptions& options) {
  auto reduced = reduce_items<Value>(context, "transform_reduce", {.items = 1, .paths = count}, source, functor,
                                     initial, merge, options);
  return {.value = reduced.value[0], .report = std::move(reduced.report), .slices = reduced.slices};
}

/// Keeps all `count` values, as items of one path each. Numbers come back as an array of `shape`.
template <class Value, class Source, class Functor>
Result map_items(Context& context, Shape shape, std::int64_t count, const Source& source, const Functor& functor,
                 const SliceOptions& options, bool to_host) {
  detail::SweepResult result = run<Value>(context, "transform", {.items = count, .paths = 1}, source, functor,
                                          detail::KeepFirst{}, options, to_host);
  const Array bytes = result.values;
  if constexpr (std::is_arithmetic_v<Value>) {
    Array numbers = Array::borrow(bytes.address(), dtype_of<Value>(), std::move(shape), {}, bytes.device(), [bytes] {});
    numbers.set_seal(bytes.seal());
    return {.array = std::move(numbers), .report = std::move(result.report)};
  } else {
    return {.array = bytes, .report = std::move(result.report)};
  }
}

}  // namespace sweeps

/// Returns an array of `functor(i)` for each i from 0 to `count - 1`, on the device where the functor ran. If the
/// functor returns a struct, the array has a row of bytes for each i.
template <class Functor>
Result transform(Context& context, std::int64_t count, const Functor& functor, const SliceOptions& options = {}) {
  return sweeps::map_items<decltype(functor(count))>(context, {count}, count, detail::IndexSource{}, functor, options,
                                                     /*to_host=*/false);
}

/// Returns an array of `functor(element)` for each element of `x`, which must hold T. The result is on the GPU if `x`
/// is.
template <class T, class Functor>
Result transform(Context& context, const Array& x, const Functor& functor, const SliceOptions& options = {}) {
  const Array placed = sweeps::placed_input<T>(context, x);
  return sweeps::map_items<decltype(functor(T{}))>(context, x.shape(), x.size(), detail::ArraySource<T>(placed),
                                                   functor, options, /*to_host=*/!x.device().is_cuda());
}

/// Merges `initial` with `functor(i)` for each i from 0 to `count - 1`, in the type of `initial`. The call does not
/// compile if that type would narrow the functor's values. With the default merge, a sum of integers is exact and its
/// overflow is an error.
template <class Functor, class Value, class Merge = Plus>
Reduced<Value> transform_reduce(Context& context, std::int64_t count, const Functor& functor, const Value& initial,
                                const Merge& merge = {}, const SliceOptions& options = {}) {
  return sweeps::reduce_all<Value>(context, count, detail::IndexSource{}, functor, initial, merge, options);
}

/// Merges `initial` with `functor(element)` for each element of `x`, which must hold T. The rules for types are those
/// of the overload that takes a count.
template <class T, class Functor, class Value, class Merge = Plus>
Reduced<Value> transform_reduce(Context& context, const Array& x, const Functor& functor, const Value& initial,
                                const Merge& merge = {}, const SliceOptions& options = {}) {
  const Array placed = sweeps::placed_input<T>(context, x);
  return sweeps::reduce_all<Value>(context, x.size(), detail::ArraySource<T>(placed), functor, initial, merge, options);
}

/// Merges `initial` with `functor(item, path)` for all the pairs of `space`, into one value. Prefer this to a functor
/// that loops over its own paths, because a few thousand long calls can neither fill a GPU nor be interrupted.
template <class Functor, class Value, class Merge = Plus>
Reduced<Value> transform_reduce(Context& context, IndexSpace space, const Functor& functor, const Value& initial,
                                const Merge& merge = {}, const SliceOptions& options = {}) {
  return sweeps::reduce_all<Value>(context, detail::calls_in("transform_reduce", space),
                                   detail::PairSource{.flattened_paths = space.paths}, functor, initial, merge,
                                   options);
}

/// Returns one value for each item, which merges `initial` with `functor(item, path)` over that item's paths. The rules
/// for types are those of `transform_reduce`.
template <class Functor, class Value, class Merge = Plus>
Reduced<std::vector<Value>> transform_reduce_by_item(Context& context, IndexSpace space, const Functor& functor,
                                                     const Value& initial, const Merge& merge = {},
                                                     const SliceOptions& options = {}) {
  return sweeps::reduce_items<Value>(context, "transform_reduce_by_item", space, detail::PairSource{}, functor, initial,
                                     merge, options);
}

}  // namespace CERTA_COMPILER_NAMESPACE
}  // namespace certa
#pragma GCC visibility pop
