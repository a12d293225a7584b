// The remedies for Linux.
#include "platform/advice.hpp"

namespace certa::platform {

constinit const Advice advice{
    .host_out_of_memory = "Free some memory, or raise `ulimit -v`.",
    .thread_refused =
        "Raise the limit on address space (`ulimit -v`) or on threads (`ulimit -u`), or use fewer threads.",
    .install_openblas = "Install it: apt-get install libopenblas0-pthread.",
    .driver_missing = "In a container, pass the GPU in (docker run --gpus all).",
    .driver_is_stub = "Take the stubs folder off LD_LIBRARY_PATH.",
    .driver_crashed = "Reinstall the driver or library, and remove stray copies from LD_LIBRARY_PATH.",
    .driver_hung = "Look for Xid lines in dmesg, and reboot.",
    .driver_out_of_memory =
        "Stop other programs on the GPU (nvidia-smi lists them), and lift any limit set by ulimit -v.",
    .driver_cannot_initialise =
        "Check that nvidia-smi works, that the nvidia_uvm module is loaded, and that this user or container may open "
        "/dev/nvidia-uvm and the other /dev/nvidia* files.",
    .driver_refused_by_system =
        "Check that this user, container or sandbox may use /dev/nvidia* and /proc, and raise `ulimit -n` and `ulimit "
        "-l`.",
    .driver_service_not_ready = "Start it (systemctl start nvidia-fabricmanager on NVSwitch machines), and try again.",
    .driver_mismatch =
        "Reboot if the driver was just upgraded. Otherwise reinstall it, and remove stray copies of libcuda.",
    .driver_fails_for_no_known_cause =
        "Look for NVRM lines in dmesg. After a suspend, reload the nvidia_uvm module; otherwise reboot.",
    .no_gpu_shown = "Check that nvidia-smi lists the card, and that this user or container may open /dev/nvidia*.",
    .ptx_compiler_missing = "Install libnvidia-ptxjitcompiler.",
    .virtual_gpu_unlicensed = "Check the licence with `nvidia-smi -q`, and that nvidia-gridd is running.",
    .watchdog_timeout =
        "Restart the process, and close other programs that load the GPU or use one that drives no display.",
    .built_without_cuda =
        "On a machine with an NVIDIA GPU and its driver, use ./run again. It fetches a CUDA compiler if there is "
        "none."};

std::string describe_display_driver(bool /*is_tcc*/) { return ""; }

}  // namespace certa::platform
