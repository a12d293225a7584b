// certa::Error, and the translation of other exceptions into one.
#include "certa/error.hpp"

#include <system_error>
#include <utility>

namespace certa {

Error::Error(ErrorCode code, std::string message, std::string remedy)
    : std::runtime_error(message + "\n" + remedy),
      code_(code),
      message_(std::move(message)),
      remedy_(std::move(remedy)) {}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, "the host ran out of memory", "Free some memory, or raise `ulimit -v`."};
  } catch (const std::exception& error) {
    // std::thread and std::async report a refused thread in this way.
    if (const auto* const system = dynamic_cast<const std::system_error*>(&error);
        system != nullptr && system->code() == std::errc::resource_unavailable_try_again) {
      return {ErrorCode::out_of_memory, "the system refused to start another thread",
              "Raise the limit on address space (`ulimit -v`) or on threads (`ulimit -u`), or use fewer threads."};
    }
    return {ErrorCode::internal, error.what(), "This is a fault in certa. Please report it, with what you ran."};
  }
}

}  // namespace certa
