// Validates the shape, offsets and indices that a caller gives for a sparse matrix, and names the likely mistake. The
// "base" is the first index, 0 or 1. A "segment" here is the run of entries between two neighbouring offsets.
#include "arrays/sparse/assembly/validation.hpp"

#include <fmt/core.h>

#include "arrays/sparse/backend.hpp"
#include "arrays/sparse/cuda/kernel_list.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::Queue;

/// Rows and columns are stored in 31 bits.
constexpr std::int64_t max_dimension = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t max_entries = std::int64_t{1} << 36;

[[noreturn]] void refuse_input(ErrorCode code, const std::string& problem, const std::string& remedy) {
  throw Error(code, fmt::format("{}: {}", build_operation, problem), remedy);
}

void require_vector(const Array& array, std::string_view role) {
  if (array.shape().size() != 1) {
    refuse_input(ErrorCode::shape_mismatch,
                 fmt::format("the {} have shape {}, but they must have one dimension", role, to_string(array.shape())),
                 "Pass a vector.");
  }
}

void require_index_vector(const Array& array, std::string_view role) {
  require_vector(array, role);
  if (array.size() > 0 && !runtime::is_integer(array.dtype())) {
    refuse_input(ErrorCode::invalid_argument,
                 fmt::format("the {} hold {}, but they must hold int32 or int64", role, name(array.dtype())),
                 "Convert them, and check the order of the arrays.");
  }
}

void validate_triplet_lengths(const MatrixInput& input) {
  require_index_vector(input.rows_or_offsets, "rows");
  require_index_vector(input.indices, "columns");
  require_vector(input.values, "values");
  if (input.rows_or_offsets.size() != input.values.size() || input.indices.size() != input.values.size()) {
    refuse_input(ErrorCode::shape_mismatch,
                 fmt::format("there are {} rows, {} columns and {} values", input.rows_or_offsets.size(),
                             input.indices.size(), input.values.size()),
                 "Give each entry one row, one column and one value.");
  }
}

void validate_compressed_lengths(const MatrixInput& input) {
  require_index_vector(input.rows_or_offsets, "offsets");
  require_index_vector(input.indices, "indices");
  require_vector(input.values, "values");
  if (input.indices.size() != input.values.size()) {
    refuse_input(ErrorCode::shape_mismatch,
                 fmt::format("there are {} indices and {} values", input.indices.size(), input.values.size()),
                 "Give each entry one index and one value.");
  }
  const bool is_csr = input.format == InputFormat::csr;
  const int compressed_axis = is_csr ? 0 : 1;
  const std::int64_t given = input.rows_or_offsets.size();
  const std::int64_t needed = input.shape[compressed_axis] + 1;
  if (given == needed) {
    return;
  }
  const std::string problem = fmt::format("{} of shape {} needs {} offsets, but there are {}", is_csr ? "CSR" : "CSC",
                                          to_string(input.shape), needed, given);
  if (given == input.shape[1 - compressed_axis] + 1) {
    refuse_input(ErrorCode::shape_mismatch, problem + ", which fits if rows and columns are swapped",
                 fmt::format("Swap the two lengths of the shape, or pass the arrays as {}.", is_csr ? "CSC" : "CSR"));
  }
  refuse_input(ErrorCode::shape_mismatch, problem,
               fmt::format("Give the start of each {}, and then the end of the last.", is_csr ? "row" : "column"));
}

IndexView index_view(const Array& array, int base) {
  return {.data = array.address(), .is_int64 = array.dtype() == DType::int64, .base = base};
}

/// IndexView::raw for a vector that may be on a GPU.
std::int64_t read_raw(const Queue& queue, const IndexView& indices, std::int64_t k) {
  return indices.is_int64 ? queue.read(static_cast<const std::int64_t*>(indices.data) + k)
                          : queue.read(static_cast<const std::int32_t*>(indices.data) + k);
}

void validate_offsets(const Queue& queue, const IndexView& offsets, std::int64_t segments, std::int64_t count) {
  if (const std::int64_t start = read_raw(queue, offsets, 0); start != offsets.base) {
    const std::string problem = fmt::format("the offsets start at {}, not {}", start, offsets.base);
    if (start == 1 - offsets.base) {
      refuse_input(ErrorCode::invalid_input, fmt::format("{}, so they look {}-based", problem, start),
                   fmt::format("Pass base {}.", start));
    }
    refuse_input(ErrorCode::invalid_input, problem, "Pass the whole array of offsets.");
  }
  if (const FirstPosition decrease = queue.reduce(FindDecreasingOffset{offsets}, segments); decrease.found()) {
    // The finding is confirmed, so that a fault of the device is not blamed on the caller.
    constexpr std::string_view false_finding = "the search for a decreasing offset gave a false result";
    const std::int64_t i = decrease.position();
    queue.require_that(i > 0 && i <= segments, false_finding);
    const std::int64_t before = read_raw(queue, offsets, i - 1);
    const std::int64_t after = read_raw(queue, offsets, i);
    queue.require_that(after < before, false_finding);
    refuse_input(ErrorCode::invalid_input,
                 fmt::format("the offsets decrease at position {}, from {} to {}", i, before, after),
                 "Pass running totals, not counts, and use int64 for 2^31 entries or more.");
  }
  if (const std::int64_t end = read_raw(queue, offsets, segments); end != count + offsets.base) {
    refuse_input(ErrorCode::invalid_input,
                 fmt::format("the offsets end at {}, but {} entries end at {}", end, count, count + offsets.base),
                 "Pass as many indices and values as the offsets describe.");
  }
}

struct Diagnosis {
  /// Appended to the message.
  std::string hint;
  std::string remedy;
};

std::string remedy_for_wrong_base(const MatrixInput& input) {
  if (!input.first_outside_line.empty()) {
    return "Add 1 to every index: Matrix Market counts from 1.";
  }
  if (input.format == InputFormat::triplets) {
    return fmt::format("Pass base {}.", 1 - input.base);
  }
  return "Count the offsets and the indices from the same base.";
}

/// Looks for a usual mistake that would explain all the entries outside the shape: swapped axes, a wrong base, or both.
Diagnosis diagnose_entries_outside(const Queue& queue, const MatrixInput& input, const TripletView& entries) {
  const auto all_fit = [&](bool swaps_axes, int base) {
    TripletView trial = entries;
    if (swaps_axes) {
      std::swap(trial.rows, trial.columns);
    }
    // Indices that were expanded from offsets have the right base already.
    trial.row_indices.base = input.format == InputFormat::csr ? input.base : base;
    trial.column_indices.base = input.format == InputFormat::csc ? input.base : base;
    return !queue.reduce(FindEntryOutsideShape{trial}, trial.count).found();
  };
  const int other_base = 1 - input.base;
  // The number of offsets has already shown that the axes of CSR or CSC are not swapped.
  const bool may_be_swapped = input.format == InputFormat::triplets;
  const std::string remedy_for_swap = fmt::format("Swap the row and column indices, or make the shape {}.",
                                                  to_string({input.shape[1], input.shape[0]}));
  if (may_be_swapped && all_fit(/*swaps_axes=*/true, input.base)) {
    return {.hint = "; every entry fits if rows and columns are swapped", .remedy = remedy_for_swap};
  }
  if (all_fit(/*swaps_axes=*/false, other_base)) {
    return {.hint = fmt::format("; every entry fits if the indices are {}-based", other_base),
            .remedy = remedy_for_wrong_base(input)};
  }
  if (may_be_swapped && all_fit(/*swaps_axes=*/true, other_base)) {
    return {.hint = fmt::format("; every entry fits if rows and columns are swapped and the indices are {}-based",
                                other_base),
            .remedy = remedy_for_swap + " " + remedy_for_wrong_base(input)};
  }
  return {.hint = "", .remedy = "Correct that entry, or the shape."};
}

void validate_indices(const Queue& queue, const MatrixInput& input, const TripletView& entries) {
  const FirstPosition outside = queue.reduce(FindEntryOutsideShape{entries}, entries.count);
  if (!outside.found()) {
    return;
  }
  constexpr std::string_view false_finding = "the search for entries outside the shape gave a false result";
  const std::int64_t k = outside.position();
  queue.require_that(k >= 0 && k < entries.count, false_finding);
  const std::int64_t row = read_raw(queue, entries.row_indices, k);
  const std::int64_t column = read_raw(queue, entries.column_indices, k);
  const bool row_is_outside = row < input.base || row - input.base >= entries.rows;
  const bool column_is_outside = column < input.base || column - input.base >= entries.columns;
  queue.require_that(row_is_outside || column_is_outside, false_finding);

  const Diagnosis diagnosis = diagnose_entries_outside(queue, input, entries);
  const std::string subject = input.first_outside_line.empty() ? fmt::format("{}: entry {}", build_operation, k)
                                                               : input.first_outside_line + ": the entry";
  const std::int64_t last_index = (row_is_outside ? entries.rows : entries.columns) - 1 + input.base;
  throw Error(
      ErrorCode::invalid_input,
      fmt::format("{} is at row {}, column {}, but in shape {} the {} run from {} to {}{}", subject, row, column,
                  to_string(input.shape), row_is_outside ? "rows" : "columns", input.base, last_index, diagnosis.hint),
      diagnosis.remedy);
}

}  // namespace

void validate_types_and_lengths(const MatrixInput& input) {
  const auto is_dimension = [](std::int64_t length) { return length >= 0 && length <= max_dimension; };
  if (input.shape.size() != 2 || !is_dimension(input.shape[0]) || !is_dimension(input.shape[1])) {
    refuse_input(ErrorCode::invalid_argument, fmt::format("a matrix cannot have the shape {}", to_string(input.shape)),
                 fmt::format("Give the numbers of rows and of columns, each from 0 to {}.", max_dimension));
  }
  if (input.base != 0 && input.base != 1) {
    refuse_input(ErrorCode::invalid_argument, fmt::format("the base is {}, but it must be 0 or 1", input.base),
                 "Count the indices from 0 or from 1.");
  }
  if (!runtime::is_numeric(input.values.dtype())) {
    refuse_input(ErrorCode::invalid_argument,
                 fmt::format("the values hold {}, which is not supported", name(input.values.dtype())),
                 "Pass integers or floating-point numbers of 32 or 64 bits.");
  }
  if (input.values.size() > max_entries) {
    refuse_input(ErrorCode::unsupported,
                 fmt::format("{} entries are past the limit of {}", input.values.size(), max_entries),
                 "Split the matrix into blocks.");
  }
  if (input.format == InputFormat::triplets) {
    validate_triplet_lengths(input);
  } else if (!input.is_dense()) {
    validate_compressed_lengths(input);
  }
}

ValidatedEntries validate_entries(Context& context, const Queue& queue, const MatrixInput& input) {
  const auto place = [&](const Array& array) { return runtime::placed_on(context, queue.device(), array); };
  Triplets arrays{.rows = place(input.rows_or_offsets), .columns = place(input.indices), .values = place(input.values)};
  TripletView view{.rows = input.shape[0],
                   .columns = input.shape[1],
                   .count = input.values.size(),
                   .values = arrays.values.address()};
  if (input.format == InputFormat::csr || input.format == InputFormat::csc) {
    const IndexView offsets = index_view(arrays.rows, input.base);
    const std::int64_t segments = arrays.rows.size() - 1;
    validate_offsets(queue, offsets, segments, view.count);
    arrays.rows = expand_offsets(queue, offsets, segments, view.count);
  }
  if (input.format == InputFormat::csc) {
    std::swap(arrays.rows, arrays.columns);
  }
  if (!input.is_dense()) {
    view.row_indices = index_view(arrays.rows, input.base);
    view.column_indices = index_view(arrays.columns, input.base);
    validate_indices(queue, input, view);
  }
  return {.view = view, .arrays = std::move(arrays), .drops_zeros = input.format == InputFormat::dense};
}

Array expand_offsets(const Queue& queue, IndexView offsets, std::int64_t segments, std::int64_t count) {
  Array segment_of_entry = queue.array(DType::int32, {count});
  const std::int64_t per_task = backend_for(queue).entries_per_search_task();
  const ExpandOffsets expansion{.offsets = offsets,
                                .segments = segments,
                                .entries = count,
                                .entries_per_task = per_task,
                                .segment_of_entry = runtime::elements<std::int32_t>(segment_of_entry)};
  queue.run(expansion, (count + per_task - 1) / per_task, /*cost=*/per_task);
  queue.require_that(!queue.reduce(FindMisplacedEntry{expansion}, count).found(), "entries were put in the wrong rows");
  return segment_of_entry;
}

}  // namespace certa::arrays::sparse
