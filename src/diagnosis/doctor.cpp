// `doctor`: examines the CPU, the driver, each GPU and NVIDIA's libraries. Whatever touches the driver may hang or
// crash, so it runs in a child process, which sends its findings back as text.
#include "certa/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "arrays/dense/cuda/cublas.hpp"
#include "cuda/build.hpp"
#include "cuda/guard.hpp"
#include "cuda/vendor.hpp"
#include "diagnosis/jobs.hpp"
#include "diagnosis/probes.hpp"
#include "platform/advice.hpp"
#include "platform/system.hpp"

namespace certa {
namespace {

using FindingList = std::vector<Finding>;

/// Runs `step`, and makes what it throws the finding's problem.
/// `step` fills in the detail as it learns it, so that a failure keeps what came before.
Finding examine(std::string subject, std::string_view topic, const std::function<void(std::string&)>& step) {
  Finding finding{.subject = std::move(subject), .topic = std::string(topic), .detail = {}, .problem = {}};
  try {
    step(finding.detail);
  } catch (const Error& error) {
    finding.problem = error;
  }
  return finding;
}

/// Each finding becomes six fields that end in a zero byte. An empty message means that there is no problem.
std::string encode_findings(const FindingList& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    const Error problem = finding.problem.value_or(Error(ErrorCode::internal, "", ""));
    for (const std::string& field :
         {finding.subject, finding.topic, finding.detail, std::to_string(static_cast<int>(problem.code())),
          problem.message(), problem.remedy()}) {
      text += field + '\0';
    }
  }
  return text;
}

FindingList decode_findings(const std::string& text) {
  FindingList findings;
  std::istringstream stream(text);
  const auto next = [&] {
    std::string field;
    std::getline(stream, field, '\0');
    return field;
  };
  while (stream.peek() != EOF) {
    // The elements of a braced list are evaluated in order.
    Finding finding{.subject = next(), .topic = next(), .detail = next(), .problem = {}};
    if (const Error problem{static_cast<ErrorCode>(std::stoi(next())), next(), next()}; !problem.message().empty()) {
      finding.problem = problem;
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

/// The findings of `job`, or one that says how it hung or crashed.
FindingList examine_in_child(const std::string& subject, std::string_view topic, const std::string& operation,
                             const platform::ChildJob& job, const std::string& argument) {
  try {
    return decode_findings(cuda::run_guarded(operation, job, argument));
  } catch (const Error& error) {
    // A bad CERTA_DRIVER_TIMEOUT is the caller's mistake, and says nothing of the subject.
    if (error.code() == ErrorCode::invalid_argument) {
      throw;
    }
    return {{.subject = subject, .topic = std::string(topic), .detail = {}, .problem = error}};
  }
}

/// The first finding is whether a context can be made. If it can, one follows for each probe, which is a computation
/// with a known answer (probes.hpp).
FindingList examine_device(Device device, std::span<const diagnosis::Probe> probes) {
  std::optional<Context> context;
  FindingList findings{examine(to_string(device), "device", [&](std::string& detail) {
    context.emplace(ContextOptions{.device = device, .threads = 1, .check = Check::strict});
    detail = context->device_name();
    if (device.is_cuda()) {
      const int capability = cuda::compute_capability(device.index);
      detail += fmt::format(", compute capability {}.{}", capability / 10, capability % 10);
    }
  })};
  if (context && device.is_cuda()) {
    const bool is_tcc = cuda::attribute(device.index, cuda::Attribute::tcc) != 0;
    if (std::string detail = platform::describe_display_driver(is_tcc); !detail.empty()) {
      findings.push_back(
          {.subject = to_string(device), .topic = "display", .detail = std::move(detail), .problem = {}});
    }
  }
  for (const diagnosis::Probe& probe : probes) {
    if (context && (device.is_cuda() || !probe.needs_gpu)) {
      findings.push_back(examine(to_string(device), probe.capability, [&](std::string& detail) {
        probe.run(*context);
        detail = "known answers computed";
      }));
    }
  }
  return findings;
}

/// One child runs all the probes. If it crashes, its findings are lost with it, so each probe then gets a process of
/// its own.
FindingList examine_gpu(Device gpu) {
  const auto probe_in_child = [gpu](std::string_view topic, std::size_t first, std::size_t count) {
    return examine_in_child(to_string(gpu), topic, "the probe of " + to_string(gpu), diagnosis::gpu_job,
                            fmt::format("{} {} {}", gpu.index, first, count));
  };
  const std::span<const diagnosis::Probe> probes = diagnosis::probes();
  FindingList findings = probe_in_child("device", 0, probes.size());
  const bool has_crashed = findings.front().problem && findings.front().problem->code() == ErrorCode::driver_crashed;
  if (!has_crashed) {
    return findings;
  }
  findings = probe_in_child("device", 0, 0);
  if (!findings.front().problem) {
    for (std::size_t i = 0; i < probes.size(); ++i) {
      findings.push_back(probe_in_child(probes[i].capability, i, 1).back());
    }
  }
  return findings;
}

struct DriverFinding {
  Finding finding;
  int gpu_count;
};

DriverFinding examine_driver() {
  const FindingList sent = examine_in_child("cuda", "driver", "starting the NVIDIA driver", diagnosis::driver_job, "");
  return {.finding = sent.front(), .gpu_count = static_cast<int>(sent.size()) - 1};
}

Finding examine_build() {
  return examine("cuda", "build", [](std::string& detail) {
    if (!cuda::built_with_cuda) {
      throw cuda::no_cuda_build_error();
    }
    detail = fmt::format("CUDA {}, code for {}", cuda::version_text(cuda::toolkit_version), cuda::built_architectures);
  });
}

FindingList examine_library(cuda::Vendor vendor, bool has_gpus) {
  return {examine("library", title(vendor), [&](std::string& detail) {
    // The cards and their driver decide which version of the library suits.
    if (has_gpus) {
      cuda::start_driver(/*screen=*/false);
    }
    const cuda::VendorLibrary& loaded = cuda::vendor_library(vendor);
    detail = fmt::format("{} at {}", loaded.version, loaded.library.path.string());
    if (const std::string variable = arrays::dense::precision_override();
        vendor == cuda::Vendor::cublas && !variable.empty()) {
      detail += fmt::format("; {} asks for less precision, which certa overrules", variable);
    }
  })};
}

std::optional<Error> first_problem(const FindingList& findings) {
  const auto found = std::find_if(findings.begin(), findings.end(),
                                  [](const Finding& finding) { return finding.problem.has_value(); });
  return found == findings.end() ? std::nullopt : found->problem;
}

std::string run_driver_job(const std::string& /*argument*/) {
  int gpu_count = 0;
  FindingList findings{examine("cuda", "driver", [&](std::string& detail) {
    gpu_count = cuda::start_driver(/*screen=*/false);
    detail =
        fmt::format("CUDA {} at {}", cuda::version_text(cuda::driver_version()), cuda::driver_library().path.string());
  })};
  // The child can send only findings, so it adds a blank one for each GPU.
  findings.resize(1 + gpu_count);
  return encode_findings(findings);
}

std::string run_gpu_job(const std::string& argument) {
  int gpu = 0;
  std::size_t first = 0;
  std::size_t count = 0;
  std::istringstream(argument) >> gpu >> first >> count;
  return encode_findings(examine_device(Device::cuda(gpu), diagnosis::probes().subspan(first, count)));
}

std::string run_library_job(const std::string& argument) {
  int vendor = 0;
  int gpu_count = 0;
  std::istringstream(argument) >> vendor >> gpu_count;
  return encode_findings(examine_library(static_cast<cuda::Vendor>(vendor), gpu_count > 0));
}

}  // namespace

constinit const platform::ChildJob diagnosis::driver_job{.name = "examine the driver", .run = run_driver_job};
constinit const platform::ChildJob diagnosis::gpu_job{.name = "examine a GPU", .run = run_gpu_job};
constinit const platform::ChildJob diagnosis::library_job{.name = "examine a library", .run = run_library_job};

Diagnosis doctor(Device wanted) {
  Diagnosis diagnosis{
      .findings = examine_device(Device::cpu(), diagnosis::probes()), .selected = Device::cpu(), .problem = {}};
  diagnosis.problem = first_problem(diagnosis.findings);
  const auto append = [&](const FindingList& more) {
    diagnosis.findings.insert(diagnosis.findings.end(), more.begin(), more.end());
  };

  const DriverFinding driver = examine_driver();
  append({driver.finding, examine_build()});
  std::vector<Device> gpus;
  if (wanted.is_cuda()) {
    diagnosis.selected = wanted;
    diagnosis.problem = driver.finding.problem;
    if (driver.gpu_count > 0) {
      gpus.push_back(wanted);
    }
  } else {
    for (int index = 0; index < driver.gpu_count; ++index) {
      gpus.push_back(Device::cuda(index));
    }
  }
  for (const Device gpu : gpus) {
    const FindingList findings = examine_gpu(gpu);
    append(findings);
    // An automatic context takes the first GPU on which one can be made.
    const bool is_first_that_works = !diagnosis.selected.is_cuda() && !findings.front().problem;
    if (gpu == wanted || (wanted == Device::automatic() && is_first_that_works)) {
      diagnosis.selected = gpu;
      diagnosis.problem = first_problem(findings);
    }
  }
  for (const cuda::Vendor vendor : cuda::all_vendors) {
    append(examine_in_child("library", title(vendor), "loading " + title(vendor), diagnosis::library_job,
                            fmt::format("{} {}", static_cast<int>(vendor), driver.gpu_count)));
  }
  return diagnosis;
}

}  // namespace certa
