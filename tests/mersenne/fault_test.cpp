// Faults are injected by wrapping a back end's passes, so the product holds no code for it.
#include <cstring>
#include <random>
#include <utility>

#include "mersenne/checkup/checkup.hpp"
#include "mersenne/gimps/result_line.hpp"
#include "mersenne/proof/prover.hpp"
#include "mersenne/reference.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using namespace mersenne;
using enum MersenneTest;

/// What a saboteur sees after each pass.
struct PassEvent {
  /// Squarings of the residue so far, repeated ones included; and passes of any kind.
  std::int64_t squarings = 0;
  std::int64_t passes = 0;
  bool after_columns = false;
  bool after_a_squaring = false;
  /// Lets a function change the bytes of the register that the pass wrote.
  std::function<void(const std::function<void(std::span<std::byte>)>&)> edit;
};

struct Saboteur {
  std::function<void(const PassEvent&)> after_pass = [](const PassEvent&) {};
  std::function<void(ColumnJob&, const PassEvent&)> before_columns = [](ColumnJob&, const PassEvent&) {};
  std::function<void(std::span<std::int32_t>)> on_download = [](std::span<std::int32_t>) {};
  /// It runs in each call that may wait for the device, before that call.
  std::function<void()> before_wait = [] {};
  bool drops_downloads = false;
  PassEvent now;
};

class SabotagedPasses final : public Passes {
 public:
  SabotagedPasses(std::unique_ptr<Passes> real, Saboteur& saboteur, const runtime::Queue& queue)
      : real_(std::move(real)), saboteur_(saboteur), queue_(queue) {}

  std::string description() const override { return real_->description(); }
  void reset() override { real_->reset(); }
  void upload_digits(std::span<const std::int32_t> digits) override {
    saboteur_.before_wait();
    real_->upload_digits(digits);
  }
  void copy(int to, int from) override { real_->copy(to, from); }
  std::vector<PassRecord> collect_records() override {
    saboteur_.before_wait();
    return real_->collect_records();
  }
  std::span<std::byte> register_memory(int target) override { return real_->register_memory(target); }

  void download_digits(std::span<std::int32_t> digits) override {
    saboteur_.before_wait();
    if (!saboteur_.drops_downloads) {
      real_->download_digits(digits);
    }
    saboteur_.on_download(digits);
  }

  void square_rows(int target) override {
    real_->square_rows(target);
    saboteur_.now.squarings += target == 0 ? 1 : 0;
    after(target, false, false);
  }

  void multiply_rows(int target, int factor) override {
    real_->multiply_rows(target, factor);
    after(target, false, false);
  }

  void run_columns(int target, const ColumnJob& job) override {
    ColumnJob changed = job;
    saboteur_.before_columns(changed, saboteur_.now);
    real_->run_columns(target, changed);
    after(target, true, target == 0 && job.kind == ColumnJob::carry);
  }

 private:
  void after(int target, bool columns, bool squaring) {
    PassEvent& now = saboteur_.now;
    now = {.squarings = now.squarings,
           .passes = now.passes + 1,
           .after_columns = columns,
           .after_a_squaring = squaring,
           .edit = [this, target](const auto& change) { edit(real_->register_memory(target), change); }};
    saboteur_.after_pass(now);
  }

  void edit(std::span<std::byte> memory, const std::function<void(std::span<std::byte>)>& change) {
    std::vector<std::byte> copy(memory.size());
    queue_.download(copy.data(), memory.data(), std::ssize(copy));
    change(copy);
    queue_.upload(memory.data(), copy.data(), std::ssize(copy));
  }

  std::unique_ptr<Passes> real_;
  Saboteur& saboteur_;
  const runtime::Queue& queue_;
};

void corrupt_some_values(std::span<std::byte> memory) {
  std::fill_n(reinterpret_cast<double*>(memory.data()), 64, 1e9);
}
void zero_all(std::span<std::byte> memory) { std::memset(memory.data(), 0, memory.size()); }

class Faults : public OnEachDevice {
 protected:
  Backend sabotaged() {
    saboteur.now = {};
    if (!queue_) {
      queue_.emplace(context().executor(), GetParam(), "mersenne", runtime::Cancellation::ignored);
    }
    Backend backend = backend_for(*queue_);
    backend.make_passes = [this, make_real = backend.make_passes](const Layout& layout, int registers) {
      return std::make_unique<SabotagedPasses>(make_real(layout, registers), saboteur, *queue_);
    };
    return backend;
  }

  MersenneStatus run(std::int64_t exponent, const MersenneOptions& options, double jacobi_seconds = 120) {
    mersenne::Run test(context().executor(), exponent, options);
    test.jacobi_interval_seconds = jacobi_seconds;
    test.attempt(sabotaged());
    return test.status();
  }

  void once_after_squaring(std::int64_t squaring, void (*change)(std::span<std::byte>)) {
    saboteur.after_pass = [=](const PassEvent& now) {
      if (now.after_a_squaring && now.squarings == squaring) {
        now.edit(change);
      }
    };
  }

  Saboteur saboteur;

 private:
  std::optional<runtime::Queue> queue_;
};
CERTA_ON_EACH_DEVICE(Faults);

TEST_P(Faults, SingleBitFlipsNeverReachTheResult) {
  const bool gpu = GetParam().is_cuda();
  const std::int64_t exponent = gpu ? 1000639 : 21701;
  const int flips = gpu ? 100 : 1000;
  for (const MersenneTest test : {ll, prp}) {
    const std::uint64_t expected = reference_res64(test, exponent, 60);
    saboteur = {};
    run(exponent, {.test = test, .iterations = 60, .shift = 1});
    const std::int64_t passes = saboteur.now.passes;
    int caught = 0;
    for (int seed = 0; seed < flips; ++seed) {
      std::mt19937_64 random(seed);
      saboteur.after_pass = [&, when = 1 + static_cast<std::int64_t>(random() % passes)](const PassEvent& now) {
        if (now.passes == when) {
          now.edit([&](std::span<std::byte> memory) {
            memory[random() % memory.size()] ^= static_cast<std::byte>(1 << random() % 8);
          });
        }
      };
      const MersenneStatus status =
          run(exponent, {.test = test, .iterations = 60, .shift = static_cast<std::int64_t>(random() % exponent)});
      ASSERT_EQ(status.res64, expected) << name(test) << ", seed " << seed;
      caught += status.faults.total() > 0 ? 1 : 0;
    }
    // The others hit padding, or low bits that rounding removes.
    EXPECT_GT(caught, flips / 4);
    RecordProperty(std::string(name(test)) + "_flips_caught", caught);
  }
}

TEST_P(Faults, InTheLastIterationsAreCaughtAndCountedOnce) {
  const Sandbox start;
  test_mersenne(context(), 46601, {.iterations = 46500, .directory = start / ""});
  for (const std::int64_t before_end : {0, 1, 5}) {
    const Sandbox box;
    std::filesystem::copy(start / "", box / "");
    once_after_squaring(101 - before_end, corrupt_some_values);
    const MersenneStatus status = run(46601, {.directory = box / ""});
    EXPECT_EQ(status.res64, 0x3e61cfb244b02110);
    EXPECT_EQ(status.faults.total(), 1);
  }
}

TEST_P(Faults, CostAtMostOneCheckInterval) {
  const std::int64_t end = GetParam().is_cuda() && is_thorough() ? 799999 : 1000;
  for (const MersenneTest test : {ll, prp}) {
    once_after_squaring(end - 10, corrupt_some_values);
    const MersenneStatus status = run(799999, {.test = test, .iterations = end, .report_every = end / 5});
    EXPECT_EQ(status.faults.total(), 1);
    EXPECT_LE(saboteur.now.squarings, end + end / 5);
  }
}

TEST_P(Faults, ThatZeroTheResidueAreReportedAndNeverMeanPrime) {
  for (const MersenneTest test : {ll, prp}) {
    once_after_squaring(5000, zero_all);
    const MersenneStatus status = run(10007, {.test = test});
    EXPECT_EQ(status.is_prime, false);
    EXPECT_EQ(status.faults.total(), 1);
    EXPECT_EQ(status.faults.stuck + status.faults.checksum, 1);
  }
}

TEST_P(Faults, ThatLeaveNoRoundOffAreCaughtByTheExactChecks) {
  saboteur.before_columns = [](ColumnJob& job, const PassEvent& now) {
    if (now.squarings == 50 && job.kind == ColumnJob::carry) {
      job.subtract_from = 77;
      job.amount = 3;
    }
  };
  EXPECT_EQ(run(21701, {.test = ll, .iterations = 100}).faults.checksum, 1);
  const MersenneStatus status = run(21701, {.iterations = 100});
  EXPECT_EQ(status.faults.gerbicz, 1);
  EXPECT_EQ(status.res64, reference_res64(prp, 21701, 100));
}

TEST_P(Faults, OnTheWayToTheHostAreCaught) {
  for (const MersenneTest test : {ll, prp}) {
    saboteur.on_download = [first = true](std::span<std::int32_t> digits) mutable {
      digits[1] ^= std::exchange(first, false) ? 4 : 0;
    };
    const MersenneStatus status = run(21701, {.test = test, .iterations = 100, .shift = 0});
    EXPECT_EQ(status.res64, reference_res64(test, 21701, 100));
    EXPECT_EQ(status.faults.total(), 1);
  }
}

/// The stream reports a kernel that did not run from whichever call waits next. The run has at least 12 such calls.
TEST_P(Faults, ThatTheStreamReportsFromAnyWaitAreRolledBackAndCountedOnce) {
  for (const MersenneTest test : {ll, prp}) {
    for (int failing_wait = 1; failing_wait <= 12; ++failing_wait) {
      saboteur.before_wait = [&, waits = 0]() mutable {
        if (++waits == failing_wait) {
          throw base::failed_check("mersenne", GetParam(), "a kernel did not run");
        }
      };
      const MersenneStatus status = run(21701, {.test = test, .iterations = 100, .report_every = 25});
      EXPECT_EQ(status.res64, reference_res64(test, 21701, 100)) << failing_wait;
      EXPECT_EQ(status.faults.stuck, 1) << failing_wait;
      EXPECT_EQ(status.faults.total(), 1) << failing_wait;
    }
  }
}

TEST_P(Faults, ThatTheStreamKeepsReportingEndTheRunWithItsWorkSaved) {
  const Sandbox box;
  saboteur.before_wait = [&] {
    if (saboteur.now.squarings > 100) {
      throw base::failed_check("mersenne", GetParam(), "a kernel did not run");
    }
  };
  const MersenneOptions options{.test = ll, .iterations = 200, .directory = box / ""};
  EXPECT_THAT(error_of([&] { run(21701, options); }).message(),
              ::testing::ContainsRegex("cannot get past iteration 100: .*a kernel did not run"));
  EXPECT_EQ(mersenne::Run(context().executor(), 21701, options).state().iteration, 100);
}

/// The host would keep seeing what it last sent, on both sides of the Gerbicz check.
TEST_P(Faults, ThatDropEveryDownloadAreAnError) {
  saboteur.drops_downloads = true;
  for (const MersenneTest test : {ll, prp}) {
    EXPECT_EQ(error_of([&] { run(21701, {.test = test, .iterations = 100}); }).code(), ErrorCode::check_failed);
  }
}

TEST_P(Faults, ThatNeverGoAwayStopTheRunAndSayWhetherTheyRepeat) {
  std::mt19937_64 random(1);
  for (const bool repeats : {true, false}) {
    for (const MersenneTest test : {ll, prp}) {
      saboteur.before_columns = [&](ColumnJob& job, const PassEvent& now) {
        if (job.kind == ColumnJob::carry && now.squarings > 100) {
          job.subtract_from = 3;
          job.amount = repeats ? 5 : static_cast<double>(1 + random() % 10000);
        }
      };
      const Sandbox box;
      const Error error =
          error_of([&] { run(21701, {.test = test, .iterations = 200, .shift = 7, .directory = box / ""}); });
      EXPECT_EQ(error.code(), ErrorCode::check_failed);
      EXPECT_THAT(error.message(), HasSubstr("cannot get past iteration 100"));
      EXPECT_THAT(error.message(), HasSubstr(repeats ? "repeat exactly" : "differ from try to try"));
      const MersenneStatus resumed =
          test_mersenne(context(), 21701, {.test = test, .iterations = 200, .directory = box / ""}).status;
      EXPECT_EQ(resumed.res64, reference_res64(test, 21701, 200));
      EXPECT_GT(resumed.faults.total(), 1);
    }
  }
}

/// Subtracts a multiple of the checksum's prime, which only the Jacobi check can see.
TEST_P(Faults, ThatSlipPastTheChecksumMeetTheJacobiCheck) {
  int caught = 0;
  for (int multiple = 1; multiple <= 6; ++multiple) {
    saboteur.before_columns = [&](ColumnJob& job, const PassEvent& now) {
      job.amount +=
          now.squarings == 9000 && job.kind == ColumnJob::carry ? static_cast<double>(multiple * checksum_modulus) : 0;
    };
    const MersenneStatus status = run(11213, {.test = ll, .shift = 0, .report_every = 1000}, 0);
    EXPECT_EQ(status.is_prime, status.faults.jacobi == 1);
    caught += static_cast<int>(status.faults.jacobi);
  }
  EXPECT_GT(caught, 0);
}

TEST_P(Faults, ThatSendATestBackToItsStartLeaveNoCorruptedCheckpoint) {
  int rollbacks = 0;
  for (int multiple = 1; multiple <= 6 && rollbacks == 0; ++multiple) {
    const Sandbox box;
    saboteur = {};
    saboteur.before_columns = [&](ColumnJob& job, const PassEvent& now) {
      job.amount +=
          now.squarings == 9000 && job.kind == ColumnJob::carry ? static_cast<double>(multiple * checksum_modulus) : 0;
    };
    const auto on_notice = [&](const std::string& notice) {
      if (notice.find("Jacobi") != std::string::npos) {
        ++rollbacks;
        EXPECT_FALSE(std::filesystem::exists(CheckpointStore(box / "", 11213, ll).path()));
      }
    };
    run(11213, {.test = ll, .shift = 0, .directory = box / "", .checkpoint_every = 1000, .on_notice = on_notice});
  }
  EXPECT_GT(rollbacks, 0);
}

TEST(StuckValues, AreFaultsBeforeTheEnd) {
  const auto is_stuck = [](MersenneTest test, std::int64_t iteration, int value) {
    const auto shifted = std::make_shared<mpz_class>(modulo_mersenne(modulo_mersenne(value, 127) << 50, 127));
    return State{.exponent = 127, .test = test, .iteration = iteration, .shift = 50, .shifted = shifted}.is_stuck();
  };
  for (int value = -4; value <= 4; ++value) {
    EXPECT_EQ(is_stuck(ll, 60, value), value == 0 || value == 2 || value == -2 || value == -1) << value;
    EXPECT_EQ(is_stuck(prp, 127, value), value == 0) << value;
  }
  EXPECT_FALSE(is_stuck(ll, 125, 0));
}

/// Takes 1 from a residue at about that pass, which neither round-off nor a transfer's checksum can see.
void subtract_once(Saboteur& saboteur, std::int64_t pass) {
  saboteur.before_columns = [pass, is_done = false](ColumnJob& job, const PassEvent& now) mutable {
    if (now.passes >= pass && job.kind == ColumnJob::carry && !std::exchange(is_done, true)) {
      job.subtract_from = 0;
      job.amount = 1;
    }
  };
}

TEST_P(Faults, NoneSpoilsAProofOrRejectsATrueOne) {
  const Sandbox box;
  const MersenneOptions options{.directory = box / "", .proof_power = 3};
  mersenne::Run test(context().executor(), 10007, options);
  Prover prover(options, test.state());
  test.snapshot_sink = prover.snapshot_sink();
  subtract_once(saboteur, 2 * 1200);
  test.attempt(sabotaged());
  EXPECT_EQ(test.status().faults.gerbicz, 1);
  EXPECT_THAT(test_result({prp, 10007}, {test.status(), {}}, {}),
              HasSubstr(R"("error-code":"00100000","errors":{"gerbicz":1})"));

  subtract_once(saboteur, 50);
  Exponentiator faulty(sabotaged(), 10007, options);
  EXPECT_THAT(error_of([&] { prover.finish(faulty, test.state()); }).message(), HasSubstr("does not verify"));
  EXPECT_TRUE(std::filesystem::is_empty(box / "proof"));
  const Proof proof = Proof::read(prover.finish(faulty, test.state()).path);

  subtract_once(saboteur, 50);
  Exponentiator verifier(sabotaged(), 10007, options);
  EXPECT_EQ(find_flaw(verifier, proof), std::nullopt);
}

TEST_P(Faults, TheSelfTestNamesTheLengthThatFails) {
  subtract_once(saboteur, 5);
  const SelfTest test = try_lengths(sabotaged(), {.largest_exponent = 100'000, .iterations = 20});
  ASSERT_GT(test.trials.size(), 2);
  EXPECT_GE(test.trials.back().exponent, 95'000);
  for (const LengthTrial& trial : test.trials) {
    EXPECT_EQ(trial.failure.empty(), &trial != test.trials.data()) << trial.fft_length;
    EXPECT_EQ(trial.roundoff > 0.01, trial.failure.empty());
  }
}

TEST_P(Faults, TheStressTestCountsThem) {
  saboteur.after_pass = [&](const PassEvent& now) {
    if (now.passes == 10 || now.passes == 1000) {
      now.edit(corrupt_some_values);
    } else if (now.passes == 5000) {
      context().cancel();
    }
  };
  const StressTest test = stress(sabotaged(), {.seconds = 600, .exponent = 86243});
  EXPECT_EQ(test.faults.total(), 2);
  EXPECT_GT(test.iterations, 1000);
  EXPECT_DOUBLE_EQ(test.faults_per_hour(), 7200 / test.seconds);
}

}  // namespace
}  // namespace certa::testing
