#include "runtime/arrays.hpp"
#include "sparse/reference.hpp"

namespace certa::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using Sparse = OnEachDevice;
CERTA_ON_EACH_DEVICE(Sparse);

using Longs = std::vector<std::int64_t>;

Array ones(std::int64_t count) { return array_of(DType::float64, {count}, Values(count, 1)); }

template <class T>
std::vector<T> vector_of(Context& context, const Array& array) {
  const Array host = array.to_host(context);
  return {host.values<T>().begin(), host.values<T>().end()};
}

// CuPy's pull request 3620 gave 1, 1, 2.
TEST_P(Sparse, TakesTripletsListedByColumn) {
  const SparseMatrix a = TestEntries{{3, 3}, {0, 1, 2, 1, 2, 2}, {0, 0, 0, 1, 1, 2}, ones(6)}.matrix(context());
  EXPECT_EQ(values_of(context(), matmul(context(), a, ones(3)).array), (Values{1, 2, 3}));
}

TEST_P(Sparse, IsTheSameFromEveryForm) {
  Context& on = context();
  const auto reals = [](const Values& values) { return array_of(DType::float64, {std::ssize(values)}, values); };
  for (const SparseMatrix& a :
       {SparseMatrix::from_triplets(
            on, {3, 4},
            {Array::from(Longs{3, 1, 3, 1}).to_device(on), Array::from(Indices{1, 4, 1, 2}), reals({4, 6, 3, 5})}, 1),
        SparseMatrix::from_csr(
            on, {3, 4},
            {Array::from(Indices{0, 2, 2, 3}), Array::from(Longs{3, 1, 0}), reals({6, 5, 7}).to_device(on)}),
        SparseMatrix::from_csc(on, {3, 4},
                               {Array::from(Longs{1, 2, 3, 3, 4}), Array::from(Indices{3, 1, 1}), reals({7, 5, 6})}, 1),
        SparseMatrix::from_dense(on, runtime::view_of(reals({0, 0, 7, 5, 0, 0, 0, 0, 0, 6, 0, 0}), {3, 4}, {1, 3}))}) {
    EXPECT_EQ(a.report().outcome, Outcome::passed);
    const Compressed csr = a.to_csr(on);
    EXPECT_THAT(vector_of<std::int64_t>(on, csr.offsets), ElementsAre(0, 2, 2, 3));
    EXPECT_THAT(vector_of<std::int32_t>(on, csr.indices), ElementsAre(1, 3, 0));
    EXPECT_THAT(vector_of<double>(on, csr.values), ElementsAre(5, 6, 7));
    for (const Compressed& csc : {a.to_csc(on), a.transposed(on).to_csr(on)}) {
      EXPECT_THAT(vector_of<std::int64_t>(on, csc.offsets), ElementsAre(0, 1, 2, 2, 3));
      EXPECT_THAT(vector_of<std::int32_t>(on, csc.indices), ElementsAre(2, 0, 0));
      EXPECT_THAT(vector_of<double>(on, csc.values), ElementsAre(7, 5, 6));
    }
  }
}

TEST_P(Sparse, ExportsItsEntriesSortedAndSummed) {
  std::mt19937_64 random(1);
  for (const Shape& shape : {Shape{10, 5000}, Shape{300, 200}, Shape{100'000, 100'000}, Shape{0, 5}}) {
    const TestEntries entries = random_entries(random, DType::complex128, shape, 30'000, 2);
    const Values values = values_of(context(), entries.values);
    std::map<std::pair<int, int>, std::complex<double>> sums;
    for (std::size_t k = 0; k < values.size(); ++k) {
      sums[{entries.rows[k], entries.columns[k]}] += values[k];
    }
    Indices rows;
    Indices columns;
    Values expected;
    for (const auto& [place, sum] : sums) {
      rows.push_back(place.first);
      columns.push_back(place.second);
      expected.push_back(sum);
    }
    const Triplets found = entries.matrix(context()).to_triplets(context());
    EXPECT_EQ(vector_of<std::int32_t>(context(), found.rows), rows);
    EXPECT_EQ(vector_of<std::int32_t>(context(), found.columns), columns);
    EXPECT_EQ(values_of(context(), found.values), expected);
  }
}

TEST_P(Sparse, NamesTheUsualMistakesInTriplets) {
  const auto refusal = [&](const Longs& rows, const Longs& columns, int base = 0) {
    const Triplets entries{Array::view(rows).to_device(context()), Array::view(columns), ones(2)};
    return error_of([&] { SparseMatrix::from_triplets(context(), {10, 300}, entries, base); }).message();
  };
  EXPECT_THAT(refusal({1, 299}, {2, 9}),
              AllOf(HasSubstr("entry 1 is at row 299"), HasSubstr("from 0 to 9"), HasSubstr("swapped")));
  EXPECT_THAT(refusal({1, 10}, {300, 1}), AllOf(HasSubstr("entry 0"), HasSubstr("1-based"), Not(HasSubstr("swapped"))));
  EXPECT_THAT(refusal({0, 9}, {5, 5}, 1), HasSubstr("0-based"));
  EXPECT_THAT(refusal({1, 300}, {10, 1}), HasSubstr("swapped and the indices are 1-based"));
  for (const std::int64_t wild : {-INT64_C(1), INT64_C(1) << 32, std::numeric_limits<std::int64_t>::min()}) {
    EXPECT_THAT(refusal({0, 0}, {0, wild}), AllOf(HasSubstr("column " + std::to_string(wild)), Not(HasSubstr("fits"))));
  }
  EXPECT_THAT(refusal({0}, {0, 0}), HasSubstr("1 rows, 2 columns and 2 values"));
  EXPECT_THAT(refusal({0, 0}, {0, 0}, 2), HasSubstr("the base is 2"));
  EXPECT_EQ(matmul(context(), TestEntries{{1, 1}, {0}, {0}, ones(1)}.matrix(context()), ones(1)).report.outcome,
            Outcome::passed);
}

TEST_P(Sparse, NamesTheUsualMistakesInOffsets) {
  const auto refusal = [&](const Indices& offsets, const Indices& indices = {0, 1, 2}) {
    return error_of([&] {
             SparseMatrix::from_csr(context(), {2, 3}, {Array::view(offsets), Array::view(indices), ones(3)});
           })
        .message();
  };
  EXPECT_THAT(refusal({0, 4, 3}), HasSubstr("decrease at position 2, from 4 to 3"));
  EXPECT_THAT(refusal({1, 2, 4}), HasSubstr("1-based"));
  EXPECT_THAT(refusal({0, 1, 9}), HasSubstr("end at 9"));
  EXPECT_THAT(refusal({0, 1, 2, 3}), HasSubstr("swapped"));
  EXPECT_THAT(refusal({0, 1, 3}, {1, 2, 3}), AllOf(HasSubstr("row 1, column 3"), HasSubstr("1-based")));
}

TEST_P(Sparse, RefusesAShapePastTheLimit) {
  EXPECT_THAT(error_of([&] { TestEntries{{INT64_C(1) << 31, 1}, {}, {}, {}}.matrix(context()); }).remedy(),
              HasSubstr("2147483647"));
}

TEST_P(Sparse, SumsDuplicatesOfLargeIntegersExactly) {
  constexpr std::int64_t max = std::numeric_limits<std::int64_t>::max();
  const auto matrix_of = [&](const Longs& values) {
    return TestEntries{{2, 3}, {1, 0, 1, 1, 0}, {2, 1, 2, 2, 0}, Array::from(values)}.matrix(context());
  };
  // Only the whole sum must fit, and a stored zero is kept.
  const Compressed csr = matrix_of({max, 0, max, -max, max - 1}).to_csr(context());
  EXPECT_THAT(vector_of<std::int32_t>(context(), csr.indices), ElementsAre(0, 1, 2));
  EXPECT_THAT(vector_of<std::int64_t>(context(), csr.values), ElementsAre(max - 1, 0, max));
  EXPECT_THAT(error_of([&] { matrix_of({max, 0, 1, 0, 0}); }).message(), HasSubstr("overflow"));

  const Array dense = runtime::view_of(Array::from(Longs{0, max, -5, 0}), {2, 2});
  const Compressed csc = SparseMatrix::from_dense(context(), dense).to_csc(context());
  EXPECT_THAT(vector_of<std::int64_t>(context(), csc.values), ElementsAre(-5, max));
}

TEST(SparseOnHost, PollsForCancellationInEachPassOverTheEntries) {
  // With one thread, a slice of a pass over the entries has at most 2^22 of them.
  constexpr std::int64_t count = (1 << 22) + 1;
  const Array row = runtime::view_of(Array::scalar(1.0F), {1, count}, {0, 0});
  int polls = 0;
  Context context({.device = Device::cpu(), .threads = 1, .should_cancel = [&] { return ++polls == 4; }});
  EXPECT_EQ(error_of([&] { SparseMatrix::from_dense(context, row); }).code(), ErrorCode::cancelled);
  EXPECT_EQ(context.memory_in_use(), 0);
}

TEST_P(Sparse, FitsALimitNearItsOwnSizeOrGivesTheBytes) {
  std::mt19937_64 random(2);
  const TestEntries entries = random_entries(random, DType::float64, {400, 8000}, 300'000);
  const Array x = random_array(random, DType::float64, {8000});
  Context tight({.device = GetParam(), .memory_limit = 3'500'000});
  const SparseMatrix a = entries.matrix(tight);
  EXPECT_EQ(values_of(tight, matmul(tight, a, x).array),
            values_of(context(), matmul(context(), entries.matrix(context()), x).array));
  Context small({.device = GetParam(), .memory_limit = 1'000'000});
  const Error error = error_of([&] { entries.matrix(small); });
  EXPECT_EQ(error.code(), ErrorCode::out_of_memory);
  EXPECT_THAT(error.message(), HasSubstr(" bytes are needed, and 1000000 are free"));
  EXPECT_NEAR(std::stod(error.message().substr(error.message().find(" bytes are needed") - 7)), 3e6, 1e6);
  EXPECT_EQ(small.memory_in_use(), 0);
}

}  // namespace
}  // namespace certa::testing
