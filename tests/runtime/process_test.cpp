// certa inside a process that has tight limits, or that forks.
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "cpu/thread_pool.hpp"
#include "platform/fork.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

class AddressSpaceLimit : public ::testing::Test {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "AddressSanitizer maps terabytes";
#endif
  }

  /// `timeout` turns a hang into the status 137.
  Ran run(const std::string& limit, const std::string& arguments) const {
    return box.run(fmt::format("ulimit {}; timeout -s KILL 60 certa {} --device cpu", limit, arguments));
  }

  Sandbox box;
};

TEST_F(AddressSpaceLimit, AProductWorksOrNamesTheLimit) {
  box.write("a.csv", "1,2,3\n4,5,6\n");
  box.write("b.csv", "1\n10\n100\n");
  for (const std::string kind : {"-v", "-d"}) {
    for (const int kilobytes : {100'000, 200'000, 300'000, 500'000, 1'000'000, 4'000'000}) {
      SCOPED_TRACE(fmt::format("ulimit {} {}", kind, kilobytes));
      const Ran ran = run(fmt::format("{} {}", kind, kilobytes), "matmul a.csv b.csv --threads 32");
      if (ran.status == 0 || kilobytes >= 500'000) {
        EXPECT_EQ(ran.out, "321\n654\n") << ran.err;
      } else {
        EXPECT_EQ(ran.status, 3);
        EXPECT_THAT(ran.err, AllOf(HasSubstr("out_of_memory"), HasSubstr("ulimit -v")));
      }
    }
  }
}

TEST_F(AddressSpaceLimit, MoreThreadsThanFitGiveTheSameResults) {
  std::string book = "contract,type,spot,strike,expiry,rate,volatility\n";
  for (int row = 0; row < 5000; ++row) {
    book += fmt::format("european,call,100,{},1,0.05,0.2\n", 50 + row % 100);
  }
  box.write("book.csv", book);
  const Ran limited = run("-v 1000000", "price book.csv --threads 128");
  EXPECT_EQ(limited.status, 0) << limited.err;
  EXPECT_TRUE(limited.out == box.run("certa price book.csv --threads 1 --device cpu").out);
}

TEST_F(AddressSpaceLimit, ThreadsThatTheSystemRefusesAreDoneWithout) {
  // Each thread's stack takes the size of this limit, which is more than the address space that a process has.
  const std::string huge_stacks = "-s 200000000000";
  box.write("a.csv", "1,2\n3,4\n");
  EXPECT_EQ(run(huge_stacks, "matmul a.csv a.csv --threads 8").out, "7,10\n15,22\n");
  const Ran priced = run(huge_stacks, fmt::format("price '{}' --threads 8", fixture("asians.csv").string()));
  EXPECT_EQ(priced.status, 0) << priced.err;
  for (const std::string test : {"--test ll", "--proof-power 2"}) {
    const Ran tested = run(huge_stacks, "mersenne 4423 --dir . --checkpoint-every 1000 " + test);
    EXPECT_THAT(tested.out, HasSubstr("prime")) << tested.err;
  }
  EXPECT_THAT(box.files(), ::testing::IsSupersetOf({"M4423.ll.ckpt", "M4423.prp.ckpt"}));
}

TEST(FileSizeLimit, AStandardErrorThatHasReachedItStopsNoWork) {
  const Sandbox box;
  box.write("a.csv", "1,2\n3,4\n");
  box.write("log", std::string(200'000, ' '));
  EXPECT_EQ(box.run("ulimit -f 100; certa reduce sum a.csv --device cpu 2>>log").out, "10\n");
}

/// The wait status of a child that runs `body`: 0 if that gives true, and SIGALRM if it hangs.
int in_forked_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(Fork, AMutexHeldByAnotherThreadIsReportedAndNotWaitedFor) {
  platform::CallMutex held;
  platform::CallMutex free;
  std::promise<void> locked;
  std::promise<void> forked;
  const std::jthread holder([&] {
    const std::scoped_lock lock(held);
    locked.set_value();
    forked.get_future().wait();
  });
  locked.get_future().wait();
  EXPECT_EQ(in_forked_child([&] {
              const std::scoped_lock lock(free);
              return !free.is_orphaned() && error_of([&] { held.lock(); }).code() == ErrorCode::forked_process;
            }),
            0);
  EXPECT_FALSE(held.is_orphaned());
  forked.set_value();
}

TEST(Fork, AChildMakesAValueThatAnotherThreadWasMaking) {
  std::promise<void> began;
  std::promise<void> forked;
  const pid_t parent = getpid();
  const auto maker_of_value = [&] {
    return platform::made_once([&] {
      if (getpid() == parent) {
        began.set_value();
        forked.get_future().wait();
      }
      return getpid();
    });
  };
  std::future<pid_t> in_parent = std::async(std::launch::async, maker_of_value);
  began.get_future().wait();
  EXPECT_EQ(in_forked_child([&] { return maker_of_value() == getpid(); }), 0);
  forked.set_value();
  EXPECT_EQ(in_parent.get(), parent);
  EXPECT_EQ(maker_of_value(), parent);
}

TEST(Fork, AChildGetsHelperThreadsOfItsOwn) {
  // Each item waits for the other, so the loop ends only if two threads work on it.
  const auto two_threads_meet = [] {
    std::atomic<int> arrived = 0;
    cpu::parallel_for(2, 2, [&](std::int64_t) {
      for (++arrived; arrived < 2;) {
        std::this_thread::yield();
      }
    });
    return true;
  };
  two_threads_meet();
  EXPECT_EQ(in_forked_child(two_threads_meet), 0);
}

}  // namespace
}  // namespace certa::testing
