// The client's hold on one server, and the channels to it. See protocol.hpp.
#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "bridge/protocol.hpp"
#include "bridge/shared_view.hpp"
#include "certa/error.hpp"

namespace certa::bridge {

/// One argument of a call: a number, or a pointer with the extent of its buffer.
struct Argument {
  std::uint64_t bits = 0;
  const void* buffer = nullptr;
  std::uint64_t bytes = 0;
  bool is_output = false;
  bool is_text = false;
};

class Connection {
 public:
  /// Starts the server. If that fails, every call throws the reason.
  explicit Connection(std::uint64_t number);

  /// Returns the status of the server's call. Throws an Error if it could not be made, or the server ended during it.
  std::int32_t call(Function function, std::span<const Argument> arguments);

  /// Why the server is not running. It is empty if it is.
  std::optional<Error> loss() const;
  bool has_started() const { return process_ != nullptr; }

 private:
  struct Channel {
    platform::Handle section, request, reply;
    SharedView view;
  };

  Channel take_channel();
  /// A copy of the handle that belongs to the server.
  std::uint32_t lend(HANDLE handle) const;
  [[noreturn]] void fail(const char* step) const;

  platform::Handle process_;
  platform::Handle pipe_;
  std::error_code failure_to_start_;
  std::mutex mutex_;
  std::vector<Channel> idle_channels_;
};

}  // namespace certa::bridge
