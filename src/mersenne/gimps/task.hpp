// Tells the kinds of GIMPS task apart: a primality test, or a certificate (certificate.hpp).
#pragma once

#include "certa/mersenne_work.hpp"

namespace certa::mersenne {

inline bool is_certificate(const MersenneTask& task) { return task.squarings > 0; }

/// "prp", "ll" or "cert", as the names of a task's files have it.
inline std::string_view kind_name(const MersenneTask& task) { return is_certificate(task) ? "cert" : name(task.test); }

}  // namespace certa::mersenne
