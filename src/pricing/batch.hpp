// A batch is a range of a book's rows, one option to a row, as the plain pointers that the back ends and kernels use.
//
// A batch is priced in two passes. The fast pass (methods/fast_pass.hpp) finishes most Europeans and unseasoned
// arithmetic Asians, and defers every other row to a list for its Family. The second pass solves each list by that
// family's method (methods/solve.hpp). If Greeks or implied volatilities are wanted, every row is deferred.
#pragma once

#include <numeric>

#include "pricing/contracts.hpp"
#include "pricing/solution.hpp"

namespace certa::pricing {

template <class T>
struct Column {
  /// Null for an optional column that the book leaves out.
  const T* data;
  /// 1, or 0 where one element serves all rows.
  std::int64_t stride;

  CERTA_INLINE double operator[](std::int64_t row) const { return data[row * stride]; }
};

/// The rows of a family are solved together, so that the threads of a warp take the same branches. That is the only
/// reason to keep barriers and lookbacks apart from the other closed forms.
enum class Family : int {
  other_closed_form,
  barrier,
  lookback,
  continuous_asian,
  discrete_asian,
  american,
  heston,
  /// Only a GPU uses this. An American whose exercise boundary jumps at expiry needs more nodes than the others, and
  /// its whole warp would wait for it.
  american_with_jump,
};

inline constexpr int family_count = 8;

CERTA_INLINE constexpr int index_of(Family family) { return static_cast<int>(family); }

CERTA_INLINE Family family_of(Contract contract, double fixings) {
  switch (contract) {
    case Contract::asian_arithmetic: return is_given(fixings) ? Family::discrete_asian : Family::continuous_asian;
    case Contract::american: return Family::american;
    case Contract::heston: return Family::heston;
    default: break;
  }
  if (is_barrier(contract)) {
    return Family::barrier;
  }
  return is_lookback(contract) ? Family::lookback : Family::other_closed_form;
}

CERTA_INLINE bool has_closed_forms(Family family) {
  return family == Family::other_closed_form || family == Family::barrier || family == Family::lookback;
}

/// An input is exotic if the fast pass must defer any row that gives it.
CERTA_INLINE constexpr bool is_exotic(Field field) { return is_optional(field) && field != Field::fixings; }

struct Batch {
  /// The contract and the type are bytes, so they have no place in `numbers`.
  static constexpr int byte_fields = 2;

  Column<std::uint8_t> contract, type;
  Column<double> numbers[field_count - byte_fields];
  /// The columns of results, in the order of `for_each_output` (solution.hpp). Those that were not asked for are null.
  double* outputs[output_count];
  PriceStatus* status;
  std::int64_t rows;
  Request request;
  bool has_exotic_columns;
  /// Each finished row adds its terms of the results' checksums to this (runtime/seal.hpp).
  math::SharedSum balance{};

  CERTA_INLINE Column<double>& column(Field field) { return numbers[index_of(field) - byte_fields]; }
  CERTA_INLINE const Column<double>& column(Field field) const { return numbers[index_of(field) - byte_fields]; }
  CERTA_INLINE bool has(Field field) const { return column(field).data != nullptr; }
  CERTA_INLINE double number(Field field, std::int64_t row) const { return has(field) ? column(field)[row] : blank; }

  CERTA_INLINE Option option(std::int64_t row) const {
    Option option{.contract = static_cast<Contract>(contract[row]), .type = static_cast<OptionType>(type[row])};
    for_each_number(option, [&](Field field, double& value) { value = number(field, row); });
    return option;
  }

  CERTA_INLINE Family family(std::int64_t row) const {
    return family_of(static_cast<Contract>(contract[row]), number(Field::fixings, row));
  }

  CERTA_INLINE void store(std::int64_t row, const Solution& solution) const {
    for_each_output(solution, [&](int output, double value) {
      if (outputs[output] != nullptr) {
        outputs[output][row] = value;
      }
    });
    status[row] = solution.status;
  }

  CERTA_INLINE std::uint64_t checksum_of(std::int64_t row, const Solution& solution) const {
    return pricing::checksum_of(solution, row, [&](int output) { return outputs[output] != nullptr; });
  }

  /// Calls `visit(data, item_bytes)` for each column of results.
  template <class Visit>
  void for_each_result(const Visit& visit) const {
    visit(status, std::int64_t{sizeof(PriceStatus)});
    for (double* const output : outputs) {
      if (output != nullptr) {
        visit(output, std::int64_t{sizeof(double)});
      }
    }
  }

  /// Calls `visit(column)` for each input that the book has.
  template <class Visit>
  void for_each_input(const Visit& visit) {
    visit(contract);
    visit(type);
    for (Column<double>& input : numbers) {
      if (input.data != nullptr) {
        visit(input);
      }
    }
  }

  Batch slice(std::int64_t begin, std::int64_t count) const {
    Batch part = *this;
    part.for_each_input([begin](auto& input) { input.data += begin * input.stride; });
    for (double*& output : part.outputs) {
      if (output != nullptr) {
        output += begin;
      }
    }
    part.status += begin;
    part.rows = count;
    return part;
  }
};

/// What became of a batch's rows. All zeros is the summary of no rows, so kernels can add to it in zeroed memory.
struct BatchSummary {
  /// The rows that have a result. A count below the batch's shows that some rows were never reached.
  std::uint64_t finished_rows;
  /// The rows that the fast pass deferred, by Family.
  std::uint64_t deferred_rows[family_count];
  /// Rows that are `ok` are not counted here, which spares a kernel an atomic addition for most rows.
  std::uint64_t rows_by_status[price_status_count];
  /// The sum of those counts, which is kept apart so that a corrupted count shows.
  std::uint64_t rows_not_ok;
  runtime::CheckResult check;

  bool covers(const Batch& batch) const {
    return static_cast<std::int64_t>(finished_rows) == batch.rows &&
           std::reduce(std::begin(rows_by_status), std::end(rows_by_status)) == rows_not_ok;
  }
  std::uint64_t rows_with(PriceStatus status) const { return rows_by_status[static_cast<int>(status)]; }

  void merge(const BatchSummary& other) {
    finished_rows += other.finished_rows;
    for (int family = 0; family < family_count; ++family) {
      deferred_rows[family] += other.deferred_rows[family];
    }
    for (int status = 0; status < price_status_count; ++status) {
      rows_by_status[status] += other.rows_by_status[status];
    }
    rows_not_ok += other.rows_not_ok;
    check.merge(other.check);
  }
};

}  // namespace certa::pricing
