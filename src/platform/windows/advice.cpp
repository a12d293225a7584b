// The remedies for Windows, and what its display driver means for computing.
//
// A GPU runs under one of two driver models. Under WDDM, Windows schedules its work and resets it if one piece takes
// too long, which is called timeout detection and recovery (TDR). Under TCC, the GPU only computes, and has no such
// limit.
#include "platform/advice.hpp"

#include <fmt/core.h>

#include "platform/system.hpp"
#include "platform/windows/api.hpp"

namespace certa::platform {
namespace {

DWORD graphics_setting(const wchar_t* name, DWORD by_default) {
  DWORD value = 0;
  DWORD size = sizeof(value);
  return RegGetValueW(HKEY_LOCAL_MACHINE, LR"(SYSTEM\CurrentControlSet\Control\GraphicsDrivers)", name,
                      RRF_RT_REG_DWORD, nullptr, &value, &size) == ERROR_SUCCESS
             ? value
             : by_default;
}

std::string describe_timeout() {
  constexpr DWORD recovers_on_timeout = 3;
  constexpr DWORD default_delay_seconds = 2;
  if (graphics_setting(L"TdrLevel", recovers_on_timeout) == 0) {
    return "The display driver's timeout (TDR) is switched off.";
  }
  return fmt::format(
      "Windows resets the GPU if a kernel runs for {} s (TDR). certa keeps its own launches shorter, but cannot "
      "shorten "
      "your kernels.",
      graphics_setting(L"TdrDelay", default_delay_seconds));
}

}  // namespace

constinit const Advice advice{
    .host_out_of_memory = "Close other programs, or enlarge the paging file.",
    .thread_refused = "Close other programs, or use fewer threads.",
    .install_openblas = "Keep openblas.dll and vcruntime140.dll from certa's package in the folder of certa.exe.",
    .driver_missing = "Windows's own Basic Display Adapter has no CUDA.",
    .driver_is_stub = "Delete that copy of nvcuda.dll. The driver's own is in the System32 folder.",
    .driver_crashed =
        "Reinstall the driver or library, and delete stray copies of its DLL beside the program and on PATH.",
    .driver_hung = "Look for events from nvlddmkm in Event Viewer's System log, and restart Windows.",
    .driver_out_of_memory =
        "Close other programs that use the GPU, which Task Manager shows. Windows also backs a GPU's memory with the "
        "paging file, so enlarge that.",
    .driver_cannot_initialise =
        "Check that nvidia-smi works, and that Device Manager shows the GPU without a warning. Then restart Windows.",
    .driver_refused_by_system = "Check that no sandbox or security program keeps this process from the GPU.",
    .driver_service_not_ready = "Start the NVIDIA Display Container service, or restart Windows.",
    .driver_mismatch =
        "Restart Windows if the driver was just upgraded. Otherwise reinstall it, and delete stray copies of "
        "nvcuda.dll.",
    .driver_fails_for_no_known_cause =
        "Look for events from nvlddmkm in Event Viewer's System log. After sleep, restart the program; otherwise "
        "restart Windows.",
    .no_gpu_shown =
        "Check that nvidia-smi lists the card, and that it is enabled in Device Manager. If it vanishes under Remote "
        "Desktop, update the driver, or switch a card that allows it to TCC.",
    .ptx_compiler_missing = "Reinstall NVIDIA's driver.",
    .virtual_gpu_unlicensed = "Check the licence with `nvidia-smi -q`.",
    .watchdog_timeout =
        "That is the display driver's timeout (TDR). Restart the program, and close others that load the GPU. For long "
        "kernels of your own, an administrator can raise TdrDelay under "
        "HKLM\\SYSTEM\\CurrentControlSet\\Control\\GraphicsDrivers, or switch a card that allows it from WDDM to TCC "
        "with `nvidia-smi -dm 1`.",
    .built_without_cuda = "Take a release of certa for Windows, which has code for NVIDIA's GPUs."};

std::string describe_display_driver(bool is_tcc) {
  if (is_tcc) {
    return "The driver model is TCC, so Windows sets no time limit on kernels, and Remote Desktop does not affect the "
           "GPU.";
  }
  return fmt::format(
      "The driver model is WDDM. {}{}", describe_timeout(),
      !environment("SESSIONNAME").value_or("").starts_with("RDP-")
          ? ""
          : " This is a Remote Desktop session. Signing out ends a running job, whereas disconnecting does not.");
}

}  // namespace certa::platform
