#include "arrays/functors/cuda/kernel_list.hpp"
