// Each capability through certa.h.
#include "capi/fixture.hpp"

namespace certa::testing {
namespace {

using Complex = std::complex<double>;
using Complexes = std::vector<Complex>;
using Positions = std::vector<std::int64_t>;

using CCalls = WithHandle;
CERTA_ON_EACH_DEVICE(CCalls);

TEST_P(CCalls, UpdateMatricesInPlace) {
  const std::uint64_t a = array({2, 2}, Doubles{1, 2, 3, 4});
  const std::uint64_t c = array({2, 2}, Doubles{1, 0, 0, 1});
  ASSERT_EQ(certa_trmm(handle, CERTA_LEFT, CERTA_LOWER, CERTA_OP_NONE, CERTA_DIAGONAL_UNIT, 2, 0, a, c), CERTA_OK);
  EXPECT_THAT(read(c), ElementsAre(2, 0, 6, 2));
  ASSERT_EQ(certa_trsm(handle, CERTA_LEFT, CERTA_LOWER, CERTA_OP_NONE, CERTA_DIAGONAL_UNIT, 0.5, 0, a, c), CERTA_OK);
  EXPECT_THAT(read(c), ElementsAre(1, 0, 0, 1));
  ASSERT_EQ(certa_gemm(handle, CERTA_OP_TRANSPOSE, CERTA_OP_NONE, 1, 0, a, a, 10, 0, c), CERTA_OK);
  EXPECT_THAT(read(c), ElementsAre(20, 14, 14, 30));
  ASSERT_EQ(certa_symm(handle, 0, CERTA_RIGHT, CERTA_UPPER, 1, 0, a, a, 0, 0, c), CERTA_OK);
  EXPECT_THAT(read(c), ElementsAre(5, 10, 11, 22));
  EXPECT_THAT(read(make(certa_transpose, a)), ElementsAre(1, 3, 2, 4));
}

TEST_P(CCalls, ViewAndRefillArrays) {
  const std::uint64_t a = array({2, 3}, Doubles{1, 2, 3, 4, 5, 6});
  const std::uint64_t backwards = make(certa_array_slice, a, -1, 2, 2, -2);
  EXPECT_THAT(read(backwards), ElementsAre(3, 1, 6, 4));
  const Doubles fresh{10, 20, 30, 40, 50, 60};
  ASSERT_EQ(certa_array_write(handle, backwards, fresh.data(), 32), CERTA_OK) << error();
  EXPECT_THAT(read(a), ElementsAre(20, 2, 10, 40, 5, 30));
  ASSERT_EQ(certa_array_write(handle, a, fresh.data(), 48), CERTA_OK);
  EXPECT_THAT(read(make(certa_map, CERTA_NEGATIVE, backwards)), ElementsAre(-30, -10, -60, -40));

  const std::int64_t flat = -1;
  const std::uint64_t line = make(certa_array_reshape, a, &flat, 1);
  ASSERT_EQ(
      certa_array_assign(handle, make(certa_array_slice, line, 0, 1, 5, 1), make(certa_array_slice, line, 0, 0, 5, 1)),
      CERTA_OK);
  ASSERT_EQ(certa_free(handle, a), CERTA_OK);
  EXPECT_THAT(read(line), ElementsAre(10, 10, 20, 30, 40, 50));

  std::uint64_t view = 0;
  EXPECT_EQ(certa_array_slice(handle, line, 0, 2, 3, 2, &view), CERTA_INVALID_ARGUMENT);
  EXPECT_EQ(certa_array_reshape(handle, backwards, &flat, 1, &view), CERTA_INVALID_ARGUMENT);
  EXPECT_NE(certa_array_write(handle, line, fresh.data(), 40), CERTA_OK);
}

TEST_P(CCalls, ConjugateOnlyWhenHermitian) {
  const std::uint64_t a = array({1, 1}, Complexes{{1, 2}});
  const std::uint64_t c = array({1, 1}, Complexes{0});
  for (const int hermitian : {0, 1}) {
    const Complex square = hermitian == 1 ? 5 : Complex(-3, 4);
    ASSERT_EQ(certa_syrk(handle, hermitian, CERTA_LOWER, CERTA_OP_NONE, 1, 0, a, 0, 0, c), CERTA_OK);
    EXPECT_THAT(read<Complex>(c), ElementsAre(square));
    ASSERT_EQ(certa_syr2k(handle, hermitian, CERTA_LOWER, CERTA_OP_NONE, 1, 0, a, a, 0, 0, c), CERTA_OK);
    EXPECT_THAT(read<Complex>(c), ElementsAre(2.0 * square));
  }
  EXPECT_EQ(certa_syrk(handle, 1, CERTA_LOWER, CERTA_OP_NONE, 1, 1, a, 0, 0, c), CERTA_INVALID_ARGUMENT);
}

TEST_P(CCalls, TransformRealArraysOfOddLength) {
  const Doubles x{1, 1, 1, 3, 0, 0};
  Doubles half(8), back(6);
  ASSERT_EQ(certa_fft_f64(handle, CERTA_RFFT, CERTA_NORM_FORWARD, 2, 3, x.data(), 6, half.data(), 8), CERTA_OK)
      << error();
  EXPECT_THAT(half, Pointwise(DoubleNear(1e-15), {1, 0, 0, 0, 1, 0, 1, 0}));
  ASSERT_EQ(certa_fft_f64(handle, CERTA_IRFFT, CERTA_NORM_FORWARD, 2, 3, half.data(), 8, back.data(), 6), CERTA_OK);
  EXPECT_THAT(back, Pointwise(DoubleNear(1e-15), x));
  EXPECT_THAT(read<Complex>(make(certa_fft, CERTA_FFT, CERTA_NORM_ORTHO, 2, 0, array({2, 2}, Doubles{1, 2, 3, 4}))),
              ElementsAre(5, -1, -2, 0));
}

TEST_P(CCalls, NameEveryFunctionAndReductionRightly) {
  const double x = 0.3;
  const std::map<int, double> functions{{CERTA_NEGATIVE, -x},
                                        {CERTA_ABS, x},
                                        {CERTA_CEIL, 1},
                                        {CERTA_FLOOR, 0},
                                        {CERTA_SQRT, std::sqrt(x)},
                                        {CERTA_EXP, std::exp(x)},
                                        {CERTA_LOG, std::log(x)},
                                        {CERTA_LOG10, std::log10(x)},
                                        {CERTA_SIN, std::sin(x)},
                                        {CERTA_COS, std::cos(x)},
                                        {CERTA_TAN, std::tan(x)},
                                        {CERTA_ARCSIN, std::asin(x)},
                                        {CERTA_ARCCOS, std::acos(x)},
                                        {CERTA_ARCTAN, std::atan(x)},
                                        {CERTA_SINH, std::sinh(x)},
                                        {CERTA_COSH, std::cosh(x)},
                                        {CERTA_TANH, std::tanh(x)}};
  for (const auto& [function, expected] : functions) {
    EXPECT_DOUBLE_EQ(read(make(certa_map, function, array({}, Doubles{x})))[0], expected) << function;
  }
  for (const auto& [operation, expected] : std::map<int, double>{{CERTA_ADD, 8},
                                                                 {CERTA_SUBTRACT, 4},
                                                                 {CERTA_MULTIPLY, 12},
                                                                 {CERTA_DIVIDE, 3},
                                                                 {CERTA_MINIMUM, 2},
                                                                 {CERTA_MAXIMUM, 6}}) {
    EXPECT_THAT(read(make(certa_arithmetic, operation, array({}, Doubles{6}), array({}, Doubles{2}))),
                ElementsAre(expected));
  }
  const std::uint64_t values = array({3}, Doubles{4, 12, 3});
  for (const auto& [reduction, expected] : std::map<int, double>{
           {CERTA_SUM, 19}, {CERTA_PRODUCT, 144}, {CERTA_MIN, 3}, {CERTA_MAX, 12}, {CERTA_NORM, 13}}) {
    EXPECT_THAT(read(make(certa_reduce, reduction, CERTA_ALL_AXES, values)), ElementsAre(expected));
    if (reduction != CERTA_NORM) {
      EXPECT_EQ(read(make(certa_scan, reduction, 0, 0, values)).back(), expected);
    }
  }
  EXPECT_THAT(read<std::int64_t>(make(certa_reduce, CERTA_ARGMIN, -1, values)), ElementsAre(2));
  EXPECT_THAT(read<std::int64_t>(make(certa_reduce, CERTA_ARGMAX, -1, values)), ElementsAre(1));
  EXPECT_THAT(read(make(certa_dot, CERTA_ALL_AXES, values, values)), ElementsAre(169));
  EXPECT_THAT(read(make(certa_scan, CERTA_SUM, 0, 1, values)), ElementsAre(0, 4, 16));
}

TEST_P(CCalls, Sort) {
  const std::uint64_t keys = array({3}, Doubles{4, 12, 3});
  EXPECT_THAT(read(make(certa_sort, -1, 1, keys)), ElementsAre(12, 4, 3));
  EXPECT_THAT(read<std::int64_t>(make(certa_argsort, -1, 0, keys)), ElementsAre(2, 0, 1));
  std::uint64_t sorted = 0, moved = 0;
  ASSERT_EQ(certa_sort_by_key(handle, 0, 0, keys, array({3}, Positions{7, 8, 9}), &sorted, &moved), CERTA_OK);
  EXPECT_THAT(read(sorted), ElementsAre(3, 4, 12));
  EXPECT_THAT(read<std::int64_t>(moved), ElementsAre(9, 7, 8));
}

TEST_P(CCalls, BuildSaveAndMultiplySparseMatrices) {
  const std::uint64_t rows = array({3}, Positions{2, 1, 1}), columns = array({3}, Positions{3, 1, 3});
  const std::uint64_t values = array({3}, Doubles{5, 1, 2});
  const std::uint64_t built = make(certa_sparse_create, CERTA_TRIPLETS, 2, 3, 1, rows, columns, values);
  const Sandbox box;
  ASSERT_EQ(certa_sparse_write(handle, built, (box / "a.mtx").string().c_str()), CERTA_OK);
  std::uint64_t matrix = make(certa_sparse_read, (box / "a.mtx").string().c_str());
  for (const int format : {CERTA_CSR, CERTA_CSC, CERTA_TRIPLETS}) {
    std::uint64_t first = 0, second = 0, third = 0;
    ASSERT_EQ(certa_sparse_entries(handle, matrix, format, &first, &second, &third), CERTA_OK);
    matrix = make(certa_sparse_create, format, 2, 3, 0, first, second, third);
    EXPECT_THAT(read(make(certa_sparse_matmul, CERTA_OP_NONE, matrix, array({3}, Doubles{1, 10, 100}))),
                ElementsAre(201, 500));
  }
  std::int32_t dtype = 0;
  std::int64_t height = 0, width = 0, entries = 0;
  ASSERT_EQ(certa_sparse_describe(handle, matrix, &dtype, &height, &width, &entries), CERTA_OK);
  EXPECT_THAT((Positions{dtype, height, width, entries}), ElementsAre(CERTA_FLOAT64, 2, 3, 3));
  EXPECT_NE(certa_sparse_create(handle, CERTA_TRIPLETS, 2, 3, 1, columns, rows, values, &matrix), CERTA_OK);
  EXPECT_THAT(error(), HasSubstr("swapped"));
}

TEST_P(CCalls, PriceTheReferenceOptionsByTheirCodes) {
  const std::map<std::string, double> codes{{"european", CERTA_EUROPEAN},
                                            {"asian_arithmetic", CERTA_ASIAN_ARITHMETIC},
                                            {"american", CERTA_AMERICAN},
                                            {"asian_geometric", CERTA_ASIAN_GEOMETRIC},
                                            {"barrier_down_in", CERTA_BARRIER_DOWN_IN},
                                            {"barrier_down_out", CERTA_BARRIER_DOWN_OUT},
                                            {"barrier_up_in", CERTA_BARRIER_UP_IN},
                                            {"barrier_up_out", CERTA_BARRIER_UP_OUT},
                                            {"lookback_fixed", CERTA_LOOKBACK_FIXED},
                                            {"lookback_floating", CERTA_LOOKBACK_FLOATING},
                                            {"digital_cash", CERTA_DIGITAL_CASH},
                                            {"digital_asset", CERTA_DIGITAL_ASSET},
                                            {"call", CERTA_CALL_OPTION},
                                            {"put", CERTA_PUT_OPTION}};
  const Table table = parse_table(read_file(fixture("options.csv")));
  Doubles book;
  for (const auto& row : table) {
    book.insert(book.end(), {codes.at(row.at("contract")), codes.at(row.at("type"))});
    for (const char* name :
         {"spot", "strike", "expiry", "rate", "dividend", "volatility", "barrier", "rebate", "fixings"}) {
      book.push_back(row.at(name).empty() ? 0 : std::stod(row.at(name)));
    }
  }
  Doubles results(3 * table.size());
  ASSERT_EQ(certa_price(handle, "contract, type, Spot,strike,expiry,rate,dividend,volatility,barrier,rebate,fixings",
                        std::ssize(table), book.data(), std::ssize(book), 0, CERTA_GREEKS_NONE, 0, results.data(),
                        std::ssize(results)),
            CERTA_OK)
      << error();
  for (std::size_t i = 0; i < table.size(); ++i) {
    EXPECT_NEAR(results[3 * i], std::stod(table[i].at("price")),
                results[3 * i + 1] + std::stod(table[i].at("tolerance")) * book[11 * i + 2]);
  }
}

TEST_P(CCalls, InvertQuotesAndMarkBadRows) {
  const Doubles book{CERTA_EUROPEAN, CERTA_CALL_OPTION, 100, 100, 1, 0.05, 10.450583572185565,
                     CERTA_EUROPEAN, CERTA_CALL_OPTION, 100, 100, 1, 0.05, 101,
                     2400.5,         CERTA_CALL_OPTION, 100, 100, 1, 0.05, 10};
  Doubles results(12);
  const auto invert = [&](const char* columns, int keep_going) {
    return certa_implied_volatility(handle, columns, 3, book.data(), 21, 0, keep_going, results.data(), 12);
  };
  ASSERT_EQ(invert("contract,type,spot,strike,expiry,rate,quote", 1), CERTA_OK) << error();
  EXPECT_NEAR(results[0], 0.2, 1e-10);
  EXPECT_THAT((Doubles{results[2], results[6], results[10]}),
              ElementsAre(CERTA_ROW_OK, CERTA_ROW_ABOVE_CEILING, CERTA_ROW_INVALID));
  EXPECT_NEAR(results[7], 100, 1e-9);
  EXPECT_EQ(invert("contract,type,spot,strike,expiry,rate,quote", 0), CERTA_INVALID_INPUT);
  EXPECT_THAT(error(), HasSubstr("row 2"));
  EXPECT_EQ(invert("contract,type,spot,strike,expiry,divident,quote", 1), CERTA_INVALID_ARGUMENT);
  EXPECT_THAT(error(), HasSubstr("divident"));
  EXPECT_EQ(invert("contract,type,spot,strike,expiry,dividend,quote", 1), CERTA_INVALID_ARGUMENT);
  EXPECT_THAT(error(), HasSubstr("rate is named 0 times"));
}

TEST_P(CCalls, MarkAQuoteThatDoesNotFixAVolatility) {
  const Doubles book{CERTA_AMERICAN, CERTA_PUT_OPTION, 100, 130, 0.5, 0.05, 30};
  Doubles results(4);
  ASSERT_EQ(certa_implied_volatility(handle, "contract,type,spot,strike,expiry,rate,quote", 1, book.data(), 7, 0, 0,
                                     results.data(), 4),
            CERTA_OK)
      << error();
  EXPECT_THAT(results, ElementsAre(0, 0, CERTA_ROW_UNDETERMINED, 0));
}

TEST_P(CCalls, GiveTheFiguresOfTheCvaReports) {
  const Sandbox box;
  std::filesystem::copy(std::filesystem::canonical(fixture("cva")), box / "in");
  std::string settings = read_file(box / "in/run.toml");
  box.write("in/run.toml", settings.replace(settings.find("2048"), 4, "64"));
  const std::uint64_t results = make(certa_cva, (box / "in/run.toml").string().c_str());
  ASSERT_EQ(certa_cva_write(handle, results, (box / "out").string().c_str()), CERTA_OK);
  const Table xva = parse_table(read_file(box / "out/xva.csv"));
  const Table exposure = parse_table(read_file(box / "out/total_exposure.csv"));
  std::int64_t sets = 0, times = 0;
  ASSERT_EQ(certa_cva_describe(handle, results, &sets, &times), CERTA_OK);
  ASSERT_THAT((Positions{sets, times}), ElementsAre(xva.size(), exposure.size()));
  std::string name(32, '\0');
  ASSERT_EQ(certa_cva_set_name(handle, results, 1, name.data(), 32, nullptr), CERTA_OK);
  EXPECT_STREQ(name.c_str(), "EXPORTER");
  Doubles values(11 * times);
  ASSERT_EQ(certa_cva_adjustments(handle, results, 1, values.data(), 13), CERTA_OK);
  for (const auto& [place, column] : std::map<int, std::string>{
           {0, "npv"}, {1, "cva"}, {4, "dva_error"}, {5, "fva"}, {7, "fca"}, {9, "fba"}, {11, "eepe"}}) {
    EXPECT_EQ(values[place], std::stod(xva[1].at(column)));
  }
  ASSERT_EQ(certa_cva_exposure(handle, results, -1, values.data(), std::ssize(values)), CERTA_OK);
  for (const auto& [place, column] : std::map<int, std::string>{{0, "time"},
                                                                {1, "discounted_ee"},
                                                                {3, "discounted_ene"},
                                                                {6, "ee_error"},
                                                                {7, "effective_ee"},
                                                                {9, "pfe"}}) {
    EXPECT_EQ(values[22 + place], std::stod(exposure[2].at(column)));
  }
  EXPECT_EQ(certa_cva_exposure(handle, results, sets, values.data(), std::ssize(values)), CERTA_INVALID_ARGUMENT);
  EXPECT_EQ(certa_cva_exposure(handle, results, 0, values.data(), 11), CERTA_BUFFER_TOO_SMALL);
  EXPECT_EQ(certa_cva_adjustments(handle, results, 0, nullptr, 13), CERTA_INVALID_ARGUMENT);
}

TEST_P(CCalls, TestMersenneNumbers) {
  std::uint64_t res64 = 1;
  std::int32_t verdict = 7;
  ASSERT_EQ(certa_mersenne(handle, 521, CERTA_PRP, 0, "", &res64, &verdict), CERTA_OK);
  EXPECT_EQ(verdict, CERTA_PRIME);
  ASSERT_EQ(certa_mersenne(handle, 11, CERTA_LL, 0, "", &res64, &verdict), CERTA_OK);
  EXPECT_EQ(std::pair(res64, verdict), (std::pair<std::uint64_t, std::int32_t>(1736, CERTA_COMPOSITE)));
  ASSERT_EQ(certa_mersenne(handle, 521, CERTA_LL, 2, "", &res64, &verdict), CERTA_OK);
  EXPECT_EQ(std::pair(res64, verdict), (std::pair<std::uint64_t, std::int32_t>(194, CERTA_UNFINISHED)));
}

TEST_P(CCalls, DoWorkFilesAndVerifyTheirProofs) {
  const Sandbox box;
  box.write("worktodo.txt", "PRP=521\n");
  std::int64_t count = 0, exponent = 0;
  std::uint64_t res64 = 0;
  std::int32_t verdict = 0;
  ASSERT_EQ(certa_mersenne_work(handle, (box / "").string().c_str(), &count), CERTA_OK) << error();
  ASSERT_EQ(certa_verify_proof(handle, (box / "proof/521-1.proof").string().c_str(), &exponent, &res64, &verdict),
            CERTA_OK)
      << error();
  EXPECT_THAT((Positions{count, exponent, static_cast<std::int64_t>(res64), verdict}),
              ElementsAre(1, 521, 1, CERTA_PRIME));
  EXPECT_EQ(certa_mersenne_work(handle, nullptr, &count), CERTA_INVALID_ARGUMENT);
  EXPECT_EQ(certa_verify_proof(handle, "", &exponent, nullptr, &verdict), CERTA_INVALID_ARGUMENT);
}

using CKernels = WithHandle;
CERTA_ON_DEVICES(CKernels, Device::cuda());

TEST_P(CKernels, TakeArraysAndNumbers) {
  const std::uint64_t kernel =
      make(certa_kernel_compile,
           "__global__ void f(int n, double a, double* y) { if (threadIdx.x < n) y[threadIdx.x] *= a; }", "f");
  const std::uint64_t arguments[]{array({}, Positions{2}), array({}, Doubles{0.5}), array({3}, Doubles{2, 4, 6})};
  const std::int64_t size[]{1, 1, 1, 32, 1, 1, 0};
  ASSERT_EQ(certa_kernel_launch(handle, kernel, size, 7, arguments, 3), CERTA_OK) << error();
  EXPECT_THAT(read(arguments[2]), ElementsAre(1, 2, 6));
  EXPECT_EQ(certa_kernel_launch(handle, kernel, size, 7, arguments, 2), CERTA_INVALID_ARGUMENT);
  EXPECT_EQ(certa_kernel_launch(handle, kernel, nullptr, 7, arguments, 3), CERTA_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace certa::testing
