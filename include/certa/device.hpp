// Names the CPU or a GPU.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace certa {

/// Where work runs, or where an array lives.
struct Device {
  enum class Kind { automatic, cpu, cuda };

  Kind kind = Kind::automatic;
  int index = 0;

  /// The first GPU that computes a known answer correctly, and otherwise the CPU.
  static constexpr Device automatic() { return {Kind::automatic, 0}; }
  static constexpr Device cpu() { return {Kind::cpu, 0}; }
  static constexpr Device cuda(int index = 0) { return {Kind::cuda, index}; }
  /// Reads "auto", "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view text);

  constexpr bool is_cuda() const { return kind == Kind::cuda; }
  friend constexpr bool operator==(const Device&, const Device&) = default;
};

std::string to_string(Device device);

/// Waits for what this process has queued on a GPU: on one cudaStream_t, or else on all.
void synchronize(Device device, std::optional<void*> stream = {});

}  // namespace certa
#pragma GCC visibility pop
