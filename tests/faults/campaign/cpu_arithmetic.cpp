// The instruction is found by three signals, on x86-64:
//   1. A timer interrupts the thread, and its handler unmasks the floating-point exception for an inexact result.
//   2. The next instruction that rounds raises SIGFPE before it writes. That handler masks the exception again, notes
//      the vector registers, and sets the trap flag.
//   3. The instruction runs, and SIGTRAP follows. That handler flips a bit in a word of the register that changed.
// Steps 2 and 3 first pass over a random number of instructions, so that any instruction of a loop may be hit.
#include "faults/campaign/cpu_arithmetic.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <optional>

#include "math/hash.hpp"

namespace certa::testing::faults {
namespace {

constexpr unsigned inexact_mask = 1U << 12;
constexpr greg_t trap_flag = 1 << 8;
/// The lowest 128 bits of the 16 vector registers that every processor has.
using Registers = std::array<std::uint32_t, 64>;

struct {
  std::optional<timer_t> timer;
  volatile bool is_armed = false;
  /// The instruction after the one that was spoilt, or 0.
  volatile greg_t struck_before = 0;
  std::uint64_t seed = 0;
  int to_pass_over = 0;
  int interruptions_left = 0;
  int steps_left = 0;
  Registers before{};
} search;

mcontext_t& machine_of(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext; }

void on_timer(int /*signal*/, siginfo_t* /*info*/, void* context) {
  // A loop may write only registers that the handlers do not see, and would take minutes at two signals an instruction.
  constexpr int max_steps = 256;
  if (search.is_armed) {
    machine_of(context).fpregs->mxcsr &= ~inexact_mask;
    search.steps_left = max_steps;
  }
  // Signals without end could keep a system call from ever finishing.
  if (const itimerspec stopped{}; search.is_armed && --search.interruptions_left == 0) {
    timer_settime(*search.timer, 0, &stopped, nullptr);
  }
}

void on_inexact_result(int signal, siginfo_t* info, void* context) {
  mcontext_t& machine = machine_of(context);
  if (info->si_code == FPE_INTDIV) {
    // This is a real crash, which recurs with the default action.
    std::signal(signal, SIG_DFL);
    return;
  }
  machine.fpregs->mxcsr |= inexact_mask;
  if (search.is_armed) {
    std::memcpy(search.before.data(), machine.fpregs->_xmm, sizeof(Registers));
    machine.gregs[REG_EFL] |= trap_flag;
  }
}

void after_instruction(int /*signal*/, siginfo_t* /*info*/, void* context) {
  mcontext_t& machine = machine_of(context);
  machine.gregs[REG_EFL] &= ~trap_flag;
  Registers after{};
  std::memcpy(after.data(), machine.fpregs->_xmm, sizeof(Registers));
  std::uint64_t changed = 0;
  for (std::size_t word = 0; word < after.size(); ++word) {
    changed |= std::uint64_t{after[word] != search.before[word]} << word;
  }
  if (changed == 0 || search.to_pass_over-- > 0) {
    if (--search.steps_left > 0) {
      machine.fpregs->mxcsr &= ~inexact_mask;
    }
    return;
  }
  for (std::uint64_t skipped = math::random_word(search.seed, 1) % std::popcount(changed); skipped > 0; --skipped) {
    changed &= changed - 1;
  }
  const int word = std::countr_zero(changed);
  const std::uint64_t bit = math::random_word(search.seed, 2);
  if (math::random_word(search.seed, 3) % 2 == 0) {
    after[word] ^= 1U << bit % 32;
  } else {
    // A wrong sign or exponent of a double is by far the likeliest to derail a count or an index.
    after[word | 1] ^= 1U << (24 + bit % 8);
  }
  std::memcpy(machine.fpregs->_xmm, after.data(), sizeof(Registers));
  search.is_armed = false;
  search.struck_before = machine.gregs[REG_RIP];
  const itimerspec stopped{};
  timer_settime(*search.timer, 0, &stopped, nullptr);
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void spoil_an_instruction_after(std::int64_t microseconds, std::uint64_t seed) {
  constexpr int max_passed_over = 48;
  handle(SIGUSR1, on_timer);
  handle(SIGFPE, on_inexact_result);
  handle(SIGTRAP, after_instruction);
  search.seed = seed;
  search.to_pass_over = static_cast<int>(math::random_word(seed, 0) % max_passed_over);
  search.interruptions_left = 8;
  search.struck_before = 0;
  search.is_armed = true;

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGUSR1;
  event._sigev_un._tid = gettid();
  timer_create(CLOCK_MONOTONIC, &event, &search.timer.emplace());
  // certa resets the floating-point modes as a call begins, so the timer repeats.
  const itimerspec times{
      .it_interval = {.tv_sec = 0, .tv_nsec = 200'000},
      .it_value = {.tv_sec = microseconds / 1'000'000, .tv_nsec = microseconds % 1'000'000 * 1000 + 1}};
  timer_settime(*search.timer, 0, &times, nullptr);
}

std::string stop_spoiling_instructions() {
  search.is_armed = false;
  if (search.timer) {
    timer_delete(*search.timer);
    search.timer.reset();
  }
  const greg_t address = search.struck_before;
  search.struck_before = 0;
  if (address == 0) {
    return "";
  }
  Dl_info file{.dli_fname = "", .dli_fbase = nullptr, .dli_sname = nullptr, .dli_saddr = nullptr};
  dladdr(std::bit_cast<void*>(address), &file);
  return fmt::format("{}+{:#x}", std::filesystem::path(file.dli_fname).filename().string(),
                     address - 1 - std::bit_cast<greg_t>(file.dli_fbase));
}

}  // namespace certa::testing::faults
