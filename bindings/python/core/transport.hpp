// CVA runs and results as bytes, between the processes of a cluster. They are never stored, so both ends must be the
// same release on the same kind of processor.
#pragma once

#include "certa/cva.hpp"

namespace certa::python {

std::string pack(const CvaRun& run);
std::string pack(const CvaResults& results);
CvaRun unpack_run(std::string_view bytes);
CvaResults unpack_results(std::string_view bytes);

}  // namespace certa::python
