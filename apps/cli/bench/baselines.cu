#include "cli/bench/kernel_list.hpp"
