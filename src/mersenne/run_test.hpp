// The entry to a primality test, which the public call and the GIMPS work loop share.
#pragma once

#include "certa/mersenne.hpp"
#include "mersenne/run/assignment.hpp"

namespace certa::mersenne {

/// This is `test_mersenne`, with what a work folder knows about the test.
MersenneResult run_test(Context& context, std::int64_t exponent, MersenneOptions options, const Assignment& assignment);

}  // namespace certa::mersenne
