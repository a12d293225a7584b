#include "cli/bench/baselines.hpp"

CERTA_TASK_KERNEL(simulate_asian, certa::cli::SimulateAsian)
CERTA_TASK_KERNEL(climb_tree, certa::cli::ClimbTree)
CERTA_TASK_KERNEL(sum_exposures, certa::cli::SumExposures)
