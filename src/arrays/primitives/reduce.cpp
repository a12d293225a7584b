#include <fmt/core.h>

#include <utility>

#include "arrays/primitives/extended_tasks.hpp"
#include "arrays/primitives/front.hpp"
#include "arrays/primitives/host_reduce.hpp"
#include "arrays/primitives/kernel_list.hpp"

namespace certa {
namespace arrays::primitives {
namespace {

using runtime::elements;
using runtime::Queue;

/// `IsTuned` picks the host's fast loops, which a fold that seldom runs does without.
template <class T, bool IsTuned = true, class Fold>
Judgement reduce(const Queue& queue, const Fold& fold, const Lines& lines, const Array& y) {
  using State = typename ReduceLevel<Fold>::State;
  ReduceLevel<Fold> level{fold, runtime::fresh_seed() | 1, lines, nullptr, 0, 128, 0, nullptr};
  std::shared_ptr<void> states;
  for (; level.chunks != 1 && lines.count() > 0;
       level.lines.length = level.chunks, level.below = level.states, level.steps = 16) {
    level.lanes = lines.inner < 8 && level.lines.length >= 2 * full_lanes ? full_lanes : 1;
    level.chunks = (level.lines.length - 1) / (level.lanes * level.steps) + 1;
    const std::int64_t groups = lines.count() * level.chunks;
    const std::shared_ptr<void> below = std::exchange(states, queue.allocate(groups * sizeof(State)));
    level.states = static_cast<State*>(states.get());
    if (queue.on_gpu()) {
      queue.launch(cuda::Grid::covering(groups * level.lanes, 256), level);
    } else if constexpr (IsTuned) {
      reduce_on_host<T>(queue, level);
    } else {
      queue.for_each(groups, level.lanes * level.steps, level);
    }
  }
  FinishLines<Fold> finish{fold, level.stamp, lines, level.states, {any_array(y)}};
  if (queue.checks()) {
    queue.run(StoreLines<Fold>{finish}, lines.count(), 8);
    finish.results.compares = true;
  }
  const Judgement judgement = queue.reduce(finish, lines.count());
  queue.require_that((judgement.flags & Judgement::incomplete) == 0, "some elements were not counted");
  return judgement;
}

Shape reduced_shape(std::string_view operation, Shape shape, Axis axis) {
  if (axis) {
    shape.erase(shape.begin() + axis_within(operation, shape, *axis));
  }
  return axis ? shape : Shape{};
}

using Reduction = Judgement (*)(const Queue&, const std::vector<Array>&, const Lines&, const Array&);

Result accumulate(Context& context, std::string_view operation, const std::vector<Array>& operands, Axis axis,
                  DType result, Reduction reduction) {
  require_numeric(operation, operands[0].dtype());
  const Shape& shape = operands[0].shape();
  const Lines lines = lines_of(operation, shape, axis);
  return first_of(run_primitive(context, operation, "fixed tree", "a second accumulator, and a count of the terms",
                                operands,
                                [&](const Queue& queue, const std::vector<Array>& in, runtime::AttemptReport& verdict) {
                                  const Array y = queue.array(result, reduced_shape(operation, shape, axis));
                                  add_judgement(operation, verdict, reduction(queue, in, lines, y));
                                  return std::vector{y};
                                }));
}

/// A partial sum can overflow although the total would not. The sums are then made again in Extended numbers.
template <bool IsDot>
Judgement fold_sum(const Queue& queue, const std::vector<Array>& in, const Lines& lines, const Array& y) {
  return visit_numeric(in[0].dtype(), [&]<class T>(T) {
    const Sum<T, IsDot> fold{elements<T>(in.front()), elements<T>(in.back()), runtime::fresh_seed() | 1};
    Judgement judgement = reduce<T>(queue, fold, lines, y);
    if constexpr (is_double_precision<T>) {
      if ((judgement.flags & Judgement::too_large) != 0) {
        judgement.merge(reduce<T, false>(queue, ExtendedSum<T, IsDot>{fold}, lines, y));
      }
    }
    return judgement;
  });
}

Judgement fold_product(const Queue& queue, const std::vector<Array>& in, const Lines& lines, const Array& y) {
  return visit_numeric(in[0].dtype(), [&]<class T>(T) {
    return reduce<T>(queue, Product<T>{{elements<T>(in[0]), nullptr, runtime::fresh_seed() | 1}}, lines, y);
  });
}

Judgement fold_norm(const Queue& queue, const std::vector<Array>& in, const Lines& lines, const Array& y) {
  const auto pass = [&](double scale) {
    return visit_numeric(in[0].dtype(), [&]<class T>(T) {
      return reduce<T>(queue, Norm<T>{{elements<T>(in[0]), nullptr, runtime::fresh_seed()}, scale}, lines, y);
    });
  };
  Judgement judgement = pass(1);
  if ((judgement.flags & Judgement::too_large) != 0) {
    judgement.merge(pass(0x1p-600));
  }
  if ((judgement.flags & Judgement::too_small) != 0) {
    judgement.merge(pass(0x1p600));
  }
  return judgement;
}

Result extreme(Context& context, std::string_view operation, const Array& x, Axis axis) {
  require_ordered(operation, x.dtype());
  const Lines lines = lines_of(operation, x.shape(), axis);
  if (lines.length == 0) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{}: an array of shape {} has nothing to choose from", operation, to_string(x.shape())),
                "Pass at least one element along the axis.");
  }
  const auto compute = [&](const Queue& queue, const std::vector<Array>& in, runtime::AttemptReport& verdict) {
    const Array values = queue.array(x.dtype(), reduced_shape(operation, x.shape(), axis));
    const Array positions = queue.array(DType::int64, values.shape());
    visit_numeric(x.dtype(), [&]<class T>(T) {
      if constexpr (!is_complex_type<T>) {
        const Extreme<T> fold{elements<T>(in[0]), operation.ends_with("min"), elements<std::int64_t>(positions)};
        queue.require_that(reduce<T>(queue, fold, lines, values).worst == 0, "a position lies outside the array");
        if (const CheckExtreme<T> check{fold, lines, elements<T>(values)}; queue.checks()) {
          add_judgement(operation, verdict,
                        queue.on_gpu() ? queue.reduce(check, x.size()) : check_on_host(queue, check));
        }
      }
    });
    return std::vector{operation.starts_with("arg") ? positions : values};
  };
  return first_of(run_primitive(context, operation, "fixed tree", "a comparison with every element", {x}, compute));
}

DType total_type(DType dtype) { return is_integer(dtype) ? DType::int64 : dtype; }

}  // namespace
}  // namespace arrays::primitives

using namespace arrays::primitives;

Result sum(Context& context, const Array& x, Axis axis) {
  return accumulate(context, "sum", {x}, axis, total_type(x.dtype()), fold_sum<false>);
}

Result product(Context& context, const Array& x, Axis axis) {
  return accumulate(context, "product", {x}, axis, total_type(x.dtype()), fold_product);
}

Result dot(Context& context, const Array& a, const Array& b, Axis axis) {
  require_same_shape("dot", a, b);
  if (a.dtype() != b.dtype()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("dot: the operands hold {} and {}", name(a.dtype()), name(b.dtype())),
                "Convert them to one type.");
  }
  return accumulate(context, "dot", {a, b}, axis, total_type(a.dtype()), fold_sum<true>);
}

Result norm(Context& context, const Array& x, Axis axis) {
  return accumulate(context, "norm", {x}, axis, is_integer(x.dtype()) ? DType::float64 : runtime::real_type(x.dtype()),
                    fold_norm);
}

Result min(Context& context, const Array& x, Axis axis) { return extreme(context, "min", x, axis); }
Result max(Context& context, const Array& x, Axis axis) { return extreme(context, "max", x, axis); }
Result argmin(Context& context, const Array& x, Axis axis) { return extreme(context, "argmin", x, axis); }
Result argmax(Context& context, const Array& x, Axis axis) { return extreme(context, "argmax", x, axis); }

}  // namespace certa
