// Validates a caller's entries, and names the usual slips.
#include <fmt/core.h>

#include "arrays/sparse/intake_tasks.hpp"
#include "arrays/sparse/kernel_list.hpp"
#include "arrays/sparse/storage.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::Queue;

constexpr std::int64_t longest_side = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t max_entries = std::int64_t{1} << 36;

bool is_dense(Form form) { return form == Form::dense || form == Form::dense_with_zeros; }

[[noreturn]] void refuse(ErrorCode code, const std::string& problem, const std::string& remedy) {
  throw Error(code, "sparse matrix: " + problem, remedy);
}

void require_vector(const Array& array, std::string_view role, bool holds_indices) {
  if (array.shape().size() != 1) {
    refuse(ErrorCode::shape_mismatch, fmt::format("the {} have shape {}", role, to_string(array.shape())),
           "Pass a vector.");
  }
  if (holds_indices && array.size() > 0 && array.dtype() != DType::int32 && array.dtype() != DType::int64) {
    refuse(ErrorCode::invalid_argument, fmt::format("the {} hold {}", role, name(array.dtype())),
           "Pass int32 or int64, and check the order of the arrays.");
  }
}

void inspect_offsets(const Input& input) {
  const bool by_rows = input.form == Form::csr;
  const std::int64_t wanted = input.shape[by_rows ? 0 : 1] + 1;
  if (input.first.size() != wanted) {
    const bool fits_other = input.first.size() == input.shape[by_rows ? 1 : 0] + 1;
    refuse(ErrorCode::shape_mismatch,
           fmt::format("{} of shape {} needs {} offsets, and there are {}{}", by_rows ? "CSR" : "CSC",
                       to_string(input.shape), wanted, input.first.size(),
                       fits_other ? ", which fits if rows and columns are swapped" : ""),
           fits_other
               ? fmt::format("Swap the two lengths of the shape, or pass the arrays as {}.", by_rows ? "CSC" : "CSR")
               : fmt::format("Give the start of each {}, and then the end of the last.", by_rows ? "row" : "column"));
  }
}

Indices indices_of(const Array& array, int base) { return {array.data(), array.dtype() == DType::int64, base}; }

std::int64_t read_index(const Queue& queue, const Indices& indices, std::int64_t k) {
  return indices.is_wide ? queue.read(static_cast<const std::int64_t*>(indices.data) + k)
                         : queue.read(static_cast<const std::int32_t*>(indices.data) + k);
}

void validate_offsets(const Queue& queue, const Indices& offsets, std::int64_t segments, std::int64_t count) {
  if (const std::int64_t start = read_index(queue, offsets, 0); start != offsets.base) {
    const bool is_other_base = start == 1 - offsets.base;
    refuse(ErrorCode::invalid_input,
           fmt::format("the offsets start at {}, not {}{}", start, offsets.base,
                       is_other_base ? fmt::format(", so they look {}-based", start) : ""),
           is_other_base ? fmt::format("Pass base {}.", start) : "Pass the whole array of offsets.");
  }
  if (const Earliest fall = queue.reduce(FindFall{offsets}, segments); fall.found()) {
    const std::int64_t i = fall.position();
    queue.require_that(i > 0 && i <= segments && read_index(queue, offsets, i) < read_index(queue, offsets, i - 1),
                       "the search of the offsets went wrong");
    refuse(ErrorCode::invalid_input,
           fmt::format("the offsets fall at position {}, from {} to {}", i, read_index(queue, offsets, i - 1),
                       read_index(queue, offsets, i)),
           "Pass running totals, not counts, and use int64 for 2^31 entries or more.");
  }
  if (const std::int64_t end = read_index(queue, offsets, segments); end != count + offsets.base) {
    refuse(ErrorCode::invalid_input,
           fmt::format("the offsets end at {}, but {} entries end at {}", end, count, count + offsets.base),
           "Pass as many indices and values as the offsets describe.");
  }
}

/// The slip that would explain every stray entry, and its remedy.
std::pair<std::string, std::string> diagnose(const Queue& queue, const Input& input, const Entries& entries) {
  const auto fits = [&](bool swapped, int base) {
    Entries trial = entries;
    if (swapped) {
      std::swap(trial.rows, trial.columns);
    }
    // Indices that were made from offsets are right already.
    trial.row_indices.base = input.form == Form::csr ? input.base : base;
    trial.column_indices.base = input.form == Form::csc ? input.base : base;
    return !queue.reduce(FindStray{trial}, trial.count).found();
  };
  const int other = 1 - input.base;
  const bool in_file = !input.stray_place.empty();
  const std::string swap = fmt::format("Swap the row and column indices, or make the shape {}.",
                                       to_string({input.shape[1], input.shape[0]}));
  const std::string rebase = in_file                        ? "Add 1 to every index: Matrix Market counts from 1."
                             : input.form == Form::triplets ? fmt::format("Pass base {}.", other)
                                                            : "Count the offsets and the indices from the same base.";
  if (input.form == Form::triplets && fits(true, input.base)) {
    return {"; every entry fits if rows and columns are swapped", swap};
  }
  if (fits(false, other)) {
    return {fmt::format("; every entry fits if the indices are {}-based", other), rebase};
  }
  if (input.form == Form::triplets && fits(true, other)) {
    return {fmt::format("; every entry fits if rows and columns are swapped and the indices are {}-based", other),
            swap + " " + rebase};
  }
  return {"", "Correct that entry, or the shape."};
}

void validate_indices(const Queue& queue, const Input& input, const Entries& entries) {
  const Earliest stray = queue.reduce(FindStray{entries}, entries.count);
  if (!stray.found()) {
    return;
  }
  constexpr std::string_view went_wrong = "the search for stray entries went wrong";
  queue.require_that(stray.position() >= 0 && stray.position() < entries.count, went_wrong);
  const std::int64_t row = read_index(queue, entries.row_indices, stray.position());
  const std::int64_t column = read_index(queue, entries.column_indices, stray.position());
  const bool row_strays = row < input.base || row - input.base >= entries.rows;
  queue.require_that(row_strays || column < input.base || column - input.base >= entries.columns, went_wrong);
  const auto [slip, remedy] = diagnose(queue, input, entries);
  throw Error(ErrorCode::invalid_input,
              fmt::format("{} is at row {}, column {}, but in shape {} the {} run from {} to {}{}",
                          input.stray_place.empty() ? fmt::format("sparse matrix: entry {}", stray.position())
                                                    : input.stray_place + ": the entry",
                          row, column, to_string(input.shape), row_strays ? "rows" : "columns", input.base,
                          (row_strays ? entries.rows : entries.columns) - 1 + input.base, slip),
              remedy);
}

}  // namespace

void inspect(const Input& input) {
  const auto is_side = [](std::int64_t length) { return length >= 0 && length <= longest_side; };
  if (input.shape.size() != 2 || !is_side(input.shape[0]) || !is_side(input.shape[1])) {
    refuse(ErrorCode::invalid_argument, fmt::format("the shape is {}", to_string(input.shape)),
           fmt::format("Give the rows and the columns, each from 0 to {}.", longest_side));
  }
  if (input.base != 0 && input.base != 1) {
    refuse(ErrorCode::invalid_argument, fmt::format("the base is {}", input.base), "Count from 0 or from 1.");
  }
  if (input.values.dtype() == DType::uint8) {
    refuse(ErrorCode::invalid_argument, "the values hold uint8",
           "Pass integers or floating-point numbers of 32 or 64 bits.");
  }
  if (input.values.size() > max_entries) {
    refuse(ErrorCode::unsupported, fmt::format("{} entries are past the limit of {}", input.values.size(), max_entries),
           "Split the matrix into blocks.");
  }
  if (is_dense(input.form)) {
    return;
  }
  const bool has_offsets = input.form != Form::triplets;
  require_vector(input.first, has_offsets ? "offsets" : "rows", true);
  require_vector(input.second, has_offsets ? "indices" : "columns", true);
  require_vector(input.values, "values", false);
  if (input.second.size() != input.values.size() || (!has_offsets && input.first.size() != input.values.size())) {
    refuse(ErrorCode::shape_mismatch,
           has_offsets ? fmt::format("there are {} indices and {} values", input.second.size(), input.values.size())
                       : fmt::format("there are {} rows, {} columns and {} values", input.first.size(),
                                     input.second.size(), input.values.size()),
           "Give each entry one of each.");
  }
  if (has_offsets) {
    inspect_offsets(input);
  }
}

Array expand(const Queue& queue, Indices offsets, std::int64_t segments, std::int64_t count) {
  Array owners = queue.array(DType::int32, {count});
  const ExpandOffsets task{offsets, segments, count, queue.on_gpu() ? 8 : 4096,
                           runtime::elements<std::int32_t>(owners)};
  queue.run(task, (count + task.run - 1) / task.run, task.run);
  queue.require_that(!queue.reduce(FindMisplaced{task}, count).found(), "entries were put in the wrong rows");
  return owners;
}

Source admit(Context& context, const Queue& queue, const Input& input) {
  const auto place = [&](const Array& array) { return runtime::placed_on(context, queue.device(), array); };
  Source source{{input.shape[0], input.shape[1], input.values.size(), {}, {}},
                {place(input.first), place(input.second), place(input.values)},
                input.form == Form::dense};
  Entries& entries = source.entries;
  Triplets& arrays = source.arrays;
  entries.values = arrays.values.data();
  if (is_dense(input.form)) {
    return source;
  }
  if (input.form != Form::triplets) {
    const Indices offsets = indices_of(arrays.rows, input.base);
    validate_offsets(queue, offsets, arrays.rows.size() - 1, entries.count);
    arrays.rows = expand(queue, offsets, arrays.rows.size() - 1, entries.count);
  }
  if (input.form == Form::csc) {
    std::swap(arrays.rows, arrays.columns);
  }
  entries.row_indices = indices_of(arrays.rows, input.base);
  entries.column_indices = indices_of(arrays.columns, input.base);
  validate_indices(queue, input, entries);
  return source;
}

}  // namespace certa::arrays::sparse
