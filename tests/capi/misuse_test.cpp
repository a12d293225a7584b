// What hosts get wrong must end in a status. The sanitizers watch these too.
#include <atomic>
#include <future>
#include <random>
#include <thread>
#include <tuple>

#include "capi/fixture.hpp"

namespace certa::testing {
namespace {

class CMisuse : public WithHandle {
 protected:
  /// The call succeeds as given, and fails with any one pointer null, or any one handle 0 or stale.
  template <class... Parameters>
  void expect_guarded(std::int32_t (*call)(Parameters...), std::type_identity_t<Parameters>... arguments) {
    std::tuple<Parameters...> given(arguments...);
    const std::uint64_t stale = array({1}, Doubles{1});
    certa_free(handle, stale);
    const auto corrupt = [&]<class T>(T& argument) {
      const T good = argument;
      if constexpr (std::is_pointer_v<T>) {
        argument = nullptr;
        EXPECT_EQ(std::apply(call, given), CERTA_INVALID_ARGUMENT) << error();
      } else if constexpr (std::is_same_v<T, std::uint64_t>) {
        for (const std::uint64_t bad : {std::uint64_t{0}, stale, ~std::uint64_t{0}}) {
          argument = bad;
          EXPECT_EQ(std::apply(call, given), CERTA_INVALID_HANDLE) << error();
        }
      } else if constexpr (std::is_integral_v<T>) {
        // Any status will do: some of these are valid.
        for (const T odd : {T{-7}, std::numeric_limits<T>::min(), T{0}}) {
          argument = odd;
          std::apply(call, given);
        }
      }
      argument = good;
    };
    std::apply([&](auto&... each) { (corrupt(each), ...); }, given);
    EXPECT_EQ(std::apply(call, given), CERTA_OK) << error();
  }
};
CERTA_ON_EACH_DEVICE(CMisuse);

TEST_P(CMisuse, NullPointersStaleHandlesAndOddNumbersGiveStatuses) {
  const Doubles x{1, 2, 3, 4}, book{CERTA_EUROPEAN, CERTA_CALL_OPTION, 100, 100, 1, 0.05, 6};
  const std::int64_t shape[]{2, 2};
  Doubles y(600);
  const std::uint64_t a = array({2, 2}, x), c = array({2, 2}, x), places = array({2}, Shape{0, 1}),
                      pair = array({2}, Doubles{1, 2});
  std::uint64_t made = 0, second = 0, third = 0;
  std::int64_t count = 0, counts[32]{};
  std::int32_t code = 0;
  expect_guarded(certa_matmul_f64, handle, 2, 2, 2, x.data(), 4, x.data(), 4, y.data(), 4);
  expect_guarded(certa_fft_f64, handle, CERTA_FFT, CERTA_NORM_BACKWARD, 1, 2, x.data(), 4, y.data(), 4);
  expect_guarded(certa_array_create, handle, CERTA_FLOAT64, shape, 2, x.data(), 32, &made);
  expect_guarded(certa_array_describe, handle, a, &code, &count, counts, 32);
  expect_guarded(certa_array_read, handle, a, y.data(), 32);
  expect_guarded(certa_matmul, handle, a, a, &made);
  expect_guarded(certa_transpose, handle, a, &made);
  expect_guarded(certa_gemm, handle, CERTA_OP_NONE, CERTA_OP_NONE, 1, 0, a, a, 0, 0, c);
  expect_guarded(certa_symm, handle, 0, CERTA_LEFT, CERTA_LOWER, 1, 0, a, a, 0, 0, c);
  expect_guarded(certa_syrk, handle, 0, CERTA_LOWER, CERTA_OP_NONE, 1, 0, a, 0, 0, c);
  expect_guarded(certa_syr2k, handle, 0, CERTA_LOWER, CERTA_OP_NONE, 1, 0, a, a, 0, 0, c);
  expect_guarded(certa_trmm, handle, CERTA_LEFT, CERTA_LOWER, CERTA_OP_NONE, CERTA_DIAGONAL_STORED, 1, 0, a, c);
  expect_guarded(certa_trsm, handle, CERTA_LEFT, CERTA_LOWER, CERTA_OP_NONE, CERTA_DIAGONAL_STORED, 1, 0, a, c);
  expect_guarded(certa_fft, handle, CERTA_FFT, CERTA_NORM_BACKWARD, 1, 0, a, &made);
  expect_guarded(certa_fourier, handle, 1, 0, 1, a, &made);
  expect_guarded(certa_map, handle, CERTA_EXP, a, &made);
  expect_guarded(certa_arithmetic, handle, CERTA_ADD, a, a, &made);
  expect_guarded(certa_reduce, handle, CERTA_SUM, 0, a, &made);
  expect_guarded(certa_dot, handle, 0, a, a, &made);
  expect_guarded(certa_scan, handle, CERTA_SUM, 0, 0, a, &made);
  expect_guarded(certa_sort, handle, 0, 0, a, &made);
  expect_guarded(certa_argsort, handle, 0, 0, a, &made);
  expect_guarded(certa_sort_by_key, handle, 0, 0, a, a, &made, &second);
  expect_guarded(certa_sparse_create, handle, CERTA_TRIPLETS, 2, 2, 0, places, places, pair, &made);
  const std::uint64_t matrix = made;
  const Sandbox box;
  expect_guarded(certa_sparse_write, handle, matrix, (box / "a.mtx").string().c_str());
  expect_guarded(certa_sparse_read, handle, (box / "a.mtx").string().c_str(), &made);
  expect_guarded(certa_sparse_describe, handle, matrix, &code, counts, counts + 1, counts + 2);
  expect_guarded(certa_sparse_entries, handle, matrix, CERTA_CSR, &made, &second, &third);
  expect_guarded(certa_sparse_matmul, handle, CERTA_OP_NONE, matrix, a, &made);
  expect_guarded(certa_price, handle, "contract,type,spot,strike,expiry,rate,volatility", 1, book.data(), 7, 0,
                 CERTA_GREEKS_NONE, 1, y.data(), 3);
  expect_guarded(certa_implied_volatility, handle, "contract,type,spot,strike,expiry,rate,quote", 1, book.data(), 7, 0,
                 0, y.data(), 4);
  expect_guarded(certa_mersenne, handle, 127, CERTA_LL, 0, "", &made, &code);
  expect_guarded(certa_progress, handle, y.data());
  expect_guarded(certa_cancel, handle);

  box.write("run.toml",
            "currency='USD'\ntrades='t'\ncounterparties='c'\nsimulation={paths=32,times=[1]}\nrates.USD={zero_rate=0,"
            "mean_reversion=0,volatility=0.01}");
  box.write("t", "id,counterparty,type,direction,currency,notional,maturity\n1,A,fixed_flow,receiver,USD,1,2");
  box.write("c", "id,hazard_rate,recovery\nA,0.01,0.4");
  expect_guarded(certa_cva, handle, (box / "run.toml").string().c_str(), &made);
  expect_guarded(certa_cva_describe, handle, made, counts, counts + 1);
  expect_guarded(certa_cva_adjustments, handle, made, 0, y.data(), 13);
  expect_guarded(certa_cva_exposure, handle, made, 0, y.data(), 22);
  expect_guarded(certa_cva_write, handle, made, (box / "out").string().c_str());
  std::uint64_t tables = 0;
  const std::int32_t date = 20310316;
  expect_guarded(certa_cva_tables_create, handle, &tables);
  expect_guarded(certa_cva_add_numbers, handle, tables, "trades", "notional", y.data(), 1);
  expect_guarded(certa_cva_add_dates, handle, tables, "trades", "maturity", &date, 1);
  expect_guarded(certa_cva_add_texts, handle, tables, "trades", "id", 1, "T1");

  EXPECT_EQ(certa_kernel_compile(handle, nullptr, "f", &made), CERTA_INVALID_ARGUMENT);
  EXPECT_EQ(certa_kernel_launch(handle, a, nullptr, 7, nullptr, 0), CERTA_INVALID_HANDLE);
  EXPECT_EQ(certa_context_create("cpu", 0, 0, 0, nullptr), CERTA_INVALID_ARGUMENT);
  EXPECT_EQ(certa_doctor_json(nullptr, nullptr, 0, nullptr), CERTA_INVALID_ARGUMENT);
  EXPECT_EQ(certa_status_name(0, nullptr, 10, nullptr), CERTA_INVALID_ARGUMENT);
}

TEST_P(CMisuse, AConstantOfAnotherEnumerationIsRefused) {
  const std::uint64_t a = array({1, 1}, Doubles{6});
  std::uint64_t made = 0;
  EXPECT_EQ(certa_arithmetic(handle, CERTA_MAX, a, a, &made), CERTA_INVALID_ARGUMENT);
  EXPECT_THAT(error(), ::testing::AllOf(HasSubstr("a reduction"), HasSubstr("CERTA_MAXIMUM")));
  for (const std::int32_t status :
       {certa_reduce(handle, CERTA_MINIMUM, 0, a, &made), certa_reduce(handle, CERTA_ADD, 0, a, &made),
        certa_reduce(handle, CERTA_SUM, CERTA_MAX, a, &made), certa_scan(handle, CERTA_ARGMIN, 0, 0, a, &made),
        certa_map(handle, CERTA_NORM, a, &made), certa_sort(handle, 0, CERTA_LOWER, a, &made),
        certa_sort(handle, 0, CERTA_ALL_AXES, a, &made), certa_fft(handle, CERTA_NORM_ORTHO, CERTA_FFT, 1, 0, a, &made),
        certa_fourier(handle, CERTA_FFT, 0, 1, a, &made),
        certa_trmm(handle, CERTA_UPPER, CERTA_LEFT, CERTA_OP_NONE, CERTA_DIAGONAL_UNIT, 1, 0, a, a),
        certa_gemm(handle, CERTA_OP_NONE, 0, 1, 0, a, a, 0, 0, a)}) {
    EXPECT_EQ(status, CERTA_INVALID_ARGUMENT);
  }
  // A 1 that is meant as "yes" must not turn the check off.
  EXPECT_EQ(certa_context_create("cpu", 0, 0, 1, &made), CERTA_INVALID_ARGUMENT);
  certa_context_destroy(made);

  const Doubles swapped{CERTA_CALL_OPTION, CERTA_EUROPEAN, 100, 100, 1, 0.05, 0.2};
  Doubles results(3);
  EXPECT_EQ(certa_price(handle, "contract,type,spot,strike,expiry,rate,volatility", 1, swapped.data(), 7, 0,
                        CERTA_GREEKS_NONE, 0, results.data(), 3),
            CERTA_INVALID_INPUT);
  EXPECT_THAT(error(), HasSubstr("contract"));
}

TEST_P(CMisuse, ShortBuffersAreLeftAlone) {
  const Doubles x{1, 2, 3, 4};
  Doubles y(3, -1);
  EXPECT_EQ(certa_matmul_f64(handle, 2, 2, 2, x.data(), 4, x.data(), 4, y.data(), 3), CERTA_BUFFER_TOO_SMALL);
  EXPECT_EQ(certa_fft_f64(handle, CERTA_FFT, CERTA_NORM_BACKWARD, 1, 2, x.data(), 4, y.data(), 3),
            CERTA_BUFFER_TOO_SMALL);
  EXPECT_EQ(certa_array_read(handle, array({4}, x), y.data(), 24), CERTA_BUFFER_TOO_SMALL);
  EXPECT_EQ(certa_price(handle, "spot", 4, x.data(), 4, 0, CERTA_GREEKS_NONE, 0, y.data(), 3), CERTA_BUFFER_TOO_SMALL);
  EXPECT_EQ(certa_matmul_f64(handle, INT64_C(1) << 40, INT64_C(1) << 40, 1, x.data(), 4, x.data(), 4, y.data(), 3),
            CERTA_INVALID_ARGUMENT);
  EXPECT_THAT(y, ElementsAre(-1, -1, -1));
}

TEST_P(CMisuse, AShortTextIsCutBetweenCharactersAndTheErrorStays) {
  std::uint64_t made = 1;
  EXPECT_NE(certa_sparse_read(handle, "é.mtx", &made), CERTA_OK);
  EXPECT_EQ(made, 0);
  const std::string whole = error();
  std::vector<char> text(whole.find("é") + 2, 'x');
  std::int64_t needed = 0;
  EXPECT_EQ(certa_error_text(handle, text.data(), std::ssize(text), &needed), CERTA_BUFFER_TOO_SMALL);
  EXPECT_EQ(text.data(), whole.substr(0, whole.find("é")));
  EXPECT_EQ(needed, whole.size() + 1);
  EXPECT_EQ(certa_error_text(handle, nullptr, 0, &needed), CERTA_BUFFER_TOO_SMALL);
  EXPECT_EQ(error(), whole);
}

TEST_P(CMisuse, HandlesEndWithTheirContextAndServeNoOther) {
  const std::uint64_t own = array({1}, Doubles{1});
  std::uint64_t other = 0, made = 0;
  ASSERT_EQ(certa_context_create("cpu", 1, 0, 0, &other), CERTA_OK);
  EXPECT_EQ(certa_transpose(other, own, &made), CERTA_INVALID_HANDLE);
  EXPECT_EQ(certa_free(handle, other), CERTA_INVALID_HANDLE);
  EXPECT_EQ(certa_context_destroy(own), CERTA_INVALID_HANDLE);
  EXPECT_EQ(certa_sparse_matmul(handle, CERTA_OP_NONE, own, own, &made), CERTA_INVALID_HANDLE);
  EXPECT_THAT(error(), HasSubstr("is not a sparse matrix"));
  EXPECT_EQ(certa_free(handle, own), CERTA_OK);
  EXPECT_EQ(certa_free(handle, own), CERTA_INVALID_HANDLE);
  EXPECT_EQ(certa_context_destroy(other), CERTA_OK);
  EXPECT_EQ(certa_context_destroy(other), CERTA_INVALID_HANDLE);
}

TEST_P(CMisuse, EightThreadsShareAContextAndFreeEachOthersArrays) {
  std::array<std::atomic<std::uint64_t>, 4> shared{};
  std::atomic<int> sums = 0;
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int seed = 0; seed < 8; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937 random(seed);
      std::uint64_t own = 0;
      EXPECT_EQ(certa_context_create(device().c_str(), 1, 0, 0, &own), CERTA_OK);
      for (int step = 0; step < 100; ++step) {
        const std::uint64_t old = shared[random() % 4].exchange(array({3}, Doubles{1, 2, 3}));
        std::uint64_t total = 0;
        const std::int32_t status = certa_reduce(handle, CERTA_SUM, 0, shared[random() % 4], &total);
        EXPECT_THAT(status, ::testing::AnyOf(CERTA_OK, CERTA_INVALID_HANDLE));
        sums += status == CERTA_OK && read(total) == Doubles{6} ? 1 : 0;
        EXPECT_EQ(certa_free(handle, old), old == 0 ? CERTA_INVALID_HANDLE : CERTA_OK);
        error();
        double square = step;
        EXPECT_EQ(certa_matmul_f64(own, 1, 1, 1, &square, 1, &square, 1, &square, 1), CERTA_OK);
        EXPECT_EQ(square, step * step);
      }
      EXPECT_EQ(certa_context_destroy(own), CERTA_OK);
    });
  }
  threads.clear();
  EXPECT_GT(sums, 0);
}

TEST_P(CMisuse, ACallInFlightIsCancelledOrOutlivesItsContext) {
  for (const auto stop : {certa_cancel, certa_context_destroy}) {
    array({1}, Doubles{1});  // The progress is now 1.
    auto running = std::async(std::launch::async, [this] {
      std::uint64_t res64 = 0;
      std::int32_t verdict = 0;
      return certa_mersenne(handle, 1257787, CERTA_LL, 0, "", &res64, &verdict);
    });
    for (double fraction = 1; fraction == 1 || fraction == 0; std::this_thread::yield()) {
      ASSERT_EQ(certa_progress(handle, &fraction), CERTA_OK);
    }
    EXPECT_EQ(stop(handle), CERTA_OK);
    EXPECT_EQ(running.get(), CERTA_CANCELLED);
  }
}

}  // namespace
}  // namespace certa::testing
