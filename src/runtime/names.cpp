#include "runtime/names.hpp"

namespace certa {

std::string_view name(DType dtype) noexcept { return base::name_of(dtype); }
std::string_view name(ErrorCode code) noexcept { return base::name_of(code); }
std::string_view name(Outcome outcome) noexcept { return base::name_of(outcome); }

}  // namespace certa
