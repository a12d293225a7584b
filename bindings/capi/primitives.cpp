// The functions of certa.h for maps, reductions, scans and sorts. session.hpp has the wrapper `making`.
#include "certa/primitives.hpp"

#include "arrays/primitives/names.hpp"
#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

using arrays::primitives::Reduction;

// certa.h must have a constant for each row of the library's tables.
static_assert(CERTA_TANH - CERTA_NEGATIVE + 1 == base::name_table<Function>.size());
static_assert(CERTA_MAXIMUM - CERTA_ADD + 1 == base::name_table<Arithmetic>.size());
static_assert(CERTA_NORM - CERTA_SUM + 1 == base::name_table<Reduction>.size());
static_assert(CERTA_MAX - CERTA_SUM + 1 == base::name_table<Scan>.size());

Axis axis_of(std::int32_t axis) { return axis == CERTA_ALL_AXES ? Axis() : axis; }

SortOptions sort_options(std::int32_t axis, std::int32_t descending) {
  return {.axis = axis_of(axis), .descending = flag(descending, "descending")};
}

}  // namespace

int32_t certa_map(uint64_t context, int32_t function, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return map(session.context(), choice<Function>(functions, function, "function"), session.array(x));
  });
}

int32_t certa_arithmetic(uint64_t context, int32_t operation, uint64_t a, uint64_t b, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return map(session.context(), choice<Arithmetic>(operations, operation, "operation"), session.array(a),
               session.array(b));
  });
}

int32_t certa_reduce(uint64_t context, int32_t reduction, int32_t axis, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    const auto reduce = arrays::primitives::entry_of(choice<Reduction>(reductions, reduction, "reduction")).function;
    return reduce(session.context(), session.array(x), axis_of(axis));
  });
}

int32_t certa_dot(uint64_t context, int32_t axis, uint64_t a, uint64_t b, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return dot(session.context(), session.array(a), session.array(b), axis_of(axis));
  });
}

int32_t certa_scan(uint64_t context, int32_t reduction, int32_t axis, int32_t exclusive, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return scan(session.context(), choice<Scan>(scans, reduction, "reduction"), session.array(x),
                {.axis = axis_of(axis), .exclusive = flag(exclusive, "exclusive")});
  });
}

int32_t certa_sort(uint64_t context, int32_t axis, int32_t descending, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return sort(session.context(), session.array(x), sort_options(axis, descending));
  });
}

int32_t certa_argsort(uint64_t context, int32_t axis, int32_t descending, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return argsort(session.context(), session.array(x), sort_options(axis, descending));
  });
}

int32_t certa_sort_by_key(uint64_t context, int32_t axis, int32_t descending, uint64_t keys, uint64_t values,
                          uint64_t* sorted_keys, uint64_t* sorted_values) {
  clear(sorted_values);
  return making(context, sorted_keys, [&](Session& session) {
    std::uint64_t& values_handle = output(sorted_values, "sorted_values");
    SortedPairs pairs =
        sort_by_key(session.context(), session.array(keys), session.array(values), sort_options(axis, descending));
    values_handle = session.keep(Session::Object(pairs.values));
    return Result{.array = pairs.keys, .report = std::move(pairs.report)};
  });
}
