// The name of each error code.
#pragma once

#include "base/names.hpp"
#include "certa/error.hpp"

template <>
inline constexpr auto certa::base::name_table<certa::ErrorCode> = std::to_array<Named<ErrorCode>>({
    {ErrorCode::internal, "internal"},
    {ErrorCode::io_error, "io_error"},
    {ErrorCode::cancelled, "cancelled"},
    {ErrorCode::invalid_argument, "invalid_argument"},
    {ErrorCode::invalid_input, "invalid_input"},
    {ErrorCode::unsupported, "unsupported"},
    {ErrorCode::shape_mismatch, "shape_mismatch"},
    {ErrorCode::invalid_handle, "invalid_handle"},
    {ErrorCode::buffer_too_small, "buffer_too_small"},
    {ErrorCode::no_driver, "no_driver"},
    {ErrorCode::stub_driver, "stub_driver"},
    {ErrorCode::driver_too_old, "driver_too_old"},
    {ErrorCode::driver_mismatch, "driver_mismatch"},
    {ErrorCode::forward_compatibility, "forward_compatibility"},
    {ErrorCode::driver_hung, "driver_hung"},
    {ErrorCode::driver_crashed, "driver_crashed"},
    {ErrorCode::no_device, "no_device"},
    {ErrorCode::invalid_device, "invalid_device"},
    {ErrorCode::device_busy, "device_busy"},
    {ErrorCode::device_not_ready, "device_not_ready"},
    {ErrorCode::gpu_too_old, "gpu_too_old"},
    {ErrorCode::no_kernel_image, "no_kernel_image"},
    {ErrorCode::ptx_unusable, "ptx_unusable"},
    {ErrorCode::built_without_cuda, "built_without_cuda"},
    {ErrorCode::watchdog_timeout, "watchdog_timeout"},
    {ErrorCode::hardware_fault, "hardware_fault"},
    {ErrorCode::bad_launch, "bad_launch"},
    {ErrorCode::out_of_memory, "out_of_memory"},
    {ErrorCode::kernel_fault, "kernel_fault"},
    {ErrorCode::device_lost, "device_lost"},
    {ErrorCode::process_exiting, "process_exiting"},
    {ErrorCode::forked_process, "forked_process"},
    {ErrorCode::library_missing, "library_missing"},
    {ErrorCode::library_wrong_version, "library_wrong_version"},
    {ErrorCode::library_wrong_bitness, "library_wrong_bitness"},
    {ErrorCode::wrong_answer, "wrong_answer"},
    {ErrorCode::cuda_error, "cuda_error"},
    {ErrorCode::bridge_failed, "bridge_failed"},
    {ErrorCode::check_failed, "check_failed"},
});
