// The GPU kernels of the dense routines. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "arrays/dense/tasks.hpp"

namespace certa::arrays::dense {

extern const base::Embedded kernel_image;

#define CERTA_PROJECT_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, project, 128, 4)

CERTA_FOR_EACH_FLOATING(CERTA_PROJECT_KERNEL, dense_project, ProjectionLaunch)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, dense_copy, Copy)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, dense_weights, Weights)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, dense_judge_row, JudgeRow)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, dense_judge_entry, JudgeEntry)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, dense_substitute, Substitution)

}  // namespace certa::arrays::dense
