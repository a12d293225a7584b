// How certa32.dll, the *client* in a 32-bit program, has a 64-bit certa.exe, the *server*, make its calls.
//
// A *channel* carries one call at a time. It is a section of shared memory, which starts with a Call, and two events.
// The client copies the call's buffers into the section, sets `request`, waits for `reply`, and copies the outputs
// back. It opens a channel for each of its threads that call at the same time, so one thread can cancel another's call.
// The server gives each channel a thread, and ends when the client's end of the pipe closes.
//
// Both sides take the list of functions from "bridge/functions.inc", which the build makes from certa.h.
#pragma once

#include <cstdint>
#include <string_view>

namespace certa::bridge {

/// The server's name as a helper (platform/windows/helper_process.hpp). Its argument is "INTERFACE NUMBER", which are
/// `interface_digest` and the number of this server among those that the client has started, from 1.
inline constexpr std::string_view job_name = "serve certa32.dll";
/// The server's exit status if it was built from another certa.h.
inline constexpr int other_interface_status = 90;

/// A server's handles start at its number times 2^40, so that those of a dead one never come to mean something else.
inline constexpr int handle_bits = 40;

enum class Function : std::uint32_t {
#define CERTA_FUNCTION(name, parameters, arguments) name,
#include "bridge/functions.inc"
#undef CERTA_FUNCTION
};

/// What the client writes to the pipe to open a channel. The handles are the server's own.
struct ChannelHandles {
  std::uint32_t section, request, reply;
};

struct Call {
  static constexpr int max_arguments = 16;

  /// A number's bits. For a pointer it is the offset of its buffer in the section, or 0 for null.
  std::uint64_t arguments[max_arguments];
  /// The offset of the client's working folder as UTF-16, or 0 if the call has no text that could be a path.
  std::uint64_t working_folder;
  /// If the buffers do not fit the channel, they are in this section, which serves one call. Otherwise it is 0.
  std::uint32_t large_section;
  Function function;
  std::int32_t status;
  /// Whether the server could map the large section.
  std::uint32_t was_made;
};
static_assert(sizeof(Call) == 152, "both sides must lay it out alike");

}  // namespace certa::bridge
