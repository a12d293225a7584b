// The GPU kernels of the FFT. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "arrays/fft/tasks.hpp"

namespace certa::arrays::fft {

extern const base::Embedded kernel_image;

#define CERTA_JUDGE_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, judge_members, judge_threads)
#define CERTA_SUM_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, sum_members, 128, 4)

CERTA_FOR_EACH_REAL(CERTA_SUM_KERNEL, fft_sum, SumLaunch)
CERTA_FOR_EACH_REAL(CERTA_JUDGE_KERNEL, fft_judge, JudgeLaunch)
CERTA_FOR_EACH_REAL(CERTA_TASK_KERNEL, fft_scale, Scale)
CERTA_FOR_EACH_REAL(CERTA_TASK_KERNEL, fft_symmetrise, Symmetrise)
CERTA_FOR_EACH_REAL(CERTA_TASK_KERNEL, fft_make_complex, MakeComplex)
CERTA_FOR_EACH_REAL(CERTA_TASK_KERNEL, fft_via_complex, ViaComplex)
CERTA_FOR_EACH_REAL(CERTA_TASK_KERNEL, fft_resample, Resample)

}  // namespace certa::arrays::fft
