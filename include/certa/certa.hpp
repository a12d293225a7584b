// All of certa's C++ interface.
#pragma once

#include "certa/array.hpp"
#include "certa/context.hpp"
#include "certa/dense.hpp"
#include "certa/doctor.hpp"
#include "certa/error.hpp"
#include "certa/fft.hpp"
#include "certa/mersenne.hpp"
#include "certa/pricing.hpp"
#include "certa/report.hpp"
#include "certa/sparse.hpp"
