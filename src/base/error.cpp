// certa::Error.
#include "certa/error.hpp"

#include <utility>

namespace certa {

Error::Error(ErrorCode code, std::string message, std::string remedy)
    : std::runtime_error(message + "\n" + remedy),
      code_(code),
      message_(std::move(message)),
      remedy_(std::move(remedy)) {}

}  // namespace certa
