#include "certa/primitives.hpp"

#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

Axis axis_of(std::int32_t axis) { return axis == CERTA_ALL_AXES ? Axis() : axis; }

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
    constexpr std::array in_order{sum, product, min, max, argmin, argmax, norm};
    return in_order[place_in(reductions, reduction, "reduction")](session.context(), session.array(x), axis_of(axis));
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
                {axis_of(axis), flag(exclusive, "exclusive")});
  });
}

int32_t certa_sort(uint64_t context, int32_t axis, int32_t descending, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return sort(session.context(), session.array(x), {axis_of(axis), flag(descending, "descending")});
  });
}

int32_t certa_argsort(uint64_t context, int32_t axis, int32_t descending, uint64_t x, uint64_t* result) {
  return making(context, result, [&](Session& session) {
    return argsort(session.context(), session.array(x), {axis_of(axis), flag(descending, "descending")});
  });
}

int32_t certa_sort_by_key(uint64_t context, int32_t axis, int32_t descending, uint64_t keys, uint64_t values,
                          uint64_t* sorted_keys, uint64_t* sorted_values) {
  clear(sorted_values);
  return making(context, sorted_keys, [&](Session& session) {
    std::uint64_t& second = output(sorted_values, "sorted_values");
    SortedPairs pairs = sort_by_key(session.context(), session.array(keys), session.array(values),
                                    {axis_of(axis), flag(descending, "descending")});
    second = session.keep(Session::Object(pairs.values));
    return Result{pairs.keys, std::move(pairs.report)};
  });
}
