#pragma once

/// Marks a function or a lambda that runs on both back ends.
#ifdef __CUDACC__
#define CERTA_HOST_DEVICE __host__ __device__
#else
#define CERTA_HOST_DEVICE
#endif
