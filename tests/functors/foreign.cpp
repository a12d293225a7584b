#include "cases.hpp"

void certa::testing::functors::run_foreign(Context& context) {
  transform(context, 1, [] CERTA_HOST_DEVICE(std::int64_t i) { return i; });
}
