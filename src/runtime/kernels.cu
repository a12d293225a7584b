#include "runtime/kernel_list.hpp"
