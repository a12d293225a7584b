// Translates any exception into a certa::Error, with this system's remedy.
#include <system_error>

#include "certa/error.hpp"
#include "platform/advice.hpp"

namespace certa {

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, "the host ran out of memory", platform::advice.host_out_of_memory};
  } catch (const std::exception& error) {
    // std::thread and std::async report a refused thread in this way.
    if (const auto* const system = dynamic_cast<const std::system_error*>(&error);
        system != nullptr && system->code() == std::errc::resource_unavailable_try_again) {
      return {ErrorCode::out_of_memory, "the system refused to start another thread", platform::advice.thread_refused};
    }
    return {ErrorCode::internal, error.what(), "This is a fault in certa. Please report it, with what you ran."};
  }
}

}  // namespace certa
