#include "certa/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "arrays/dense/cuda/cublas.hpp"
#include "cuda/build.hpp"
#include "cuda/guard.hpp"
#include "cuda/vendor.hpp"
#include "diagnosis/probes.hpp"
#include "platform/system.hpp"

namespace certa {
namespace {

using Findings = std::vector<Finding>;

/// `step` fills in the detail as it learns it, so that a failure keeps what came before.
Finding examine(std::string subject, std::string_view topic, const std::function<void(std::string&)>& step) {
  Finding finding{std::move(subject), std::string(topic), {}, {}};
  try {
    step(finding.detail);
  } catch (const Error& error) {
    finding.problem = error;
  }
  return finding;
}

std::string encode(const Findings& findings) {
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

Findings decode(const std::string& text) {
  Findings findings;
  std::istringstream stream(text);
  const auto next = [&] {
    std::string field;
    std::getline(stream, field, '\0');
    return field;
  };
  while (stream.peek() != EOF) {
    Finding finding{next(), next(), next(), {}};
    if (const Error problem{static_cast<ErrorCode>(std::stoi(next())), next(), next()}; !problem.message().empty()) {
      finding.problem = problem;
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

/// The findings of `job`, or one that says how it hung or crashed.
Findings guarded(const std::string& subject, std::string_view topic, const std::string& operation,
                 const std::function<Findings()>& job) {
  try {
    return decode(cuda::run_guarded(operation, true, [job] { return encode(job()); }));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::invalid_argument) {
      throw;
    }
    return {{subject, std::string(topic), {}, error}};
  }
}

Findings examine_device(Device device, std::span<const diagnosis::Probe> probes) {
  std::optional<Context> context;
  Findings findings{examine(to_string(device), "device", [&](std::string& detail) {
    context.emplace(ContextOptions{.device = device, .threads = 1, .check = Check::strict});
    detail = context->device_name();
    if (device.is_cuda()) {
      const int capability = cuda::compute_capability(device.index);
      detail += fmt::format(", compute capability {}.{}", capability / 10, capability % 10);
    }
  })};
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

/// A crash takes the child's findings with it, so each probe then gets a process of its own.
Findings examine_gpu(Device gpu) {
  const auto in_child = [gpu](std::string_view topic, std::span<const diagnosis::Probe> probes) {
    return guarded(to_string(gpu), topic, "the probe of " + to_string(gpu),
                   [gpu, probes] { return examine_device(gpu, probes); });
  };
  Findings findings = in_child("device", diagnosis::probes());
  if (findings.front().problem && findings.front().problem->code() == ErrorCode::driver_crashed) {
    findings = in_child("device", {});
    for (const diagnosis::Probe& probe :
         diagnosis::probes().first(findings.front().problem ? 0 : diagnosis::probes().size())) {
      findings.push_back(in_child(probe.capability, {&probe, 1}).back());
    }
  }
  return findings;
}

/// The driver's finding, and then a blank one for each GPU.
Findings examine_driver() {
  int count = 0;
  Findings findings{examine("cuda", "driver", [&](std::string& detail) {
    count = cuda::start_driver(false);
    detail =
        fmt::format("CUDA {} at {}", cuda::version_text(cuda::driver_version()), cuda::driver_library().path.string());
  })};
  findings.resize(1 + count);
  return findings;
}

Finding examine_build() {
  return examine("cuda", "build", [](std::string& detail) {
    if (!cuda::built_with_cuda) {
      throw cuda::no_cuda_build_error();
    }
    detail = fmt::format("CUDA {}, code for {}", cuda::version_text(cuda::toolkit_version), cuda::built_architectures);
  });
}

Findings examine_library(cuda::Vendor vendor) {
  return {examine("library", title(vendor), [&](std::string& detail) {
    const cuda::VendorLibrary& loaded = cuda::vendor_library(vendor);
    detail = fmt::format("{} at {}", loaded.version, loaded.library.path.string());
    if (const std::string variable = arrays::dense::precision_override();
        vendor == cuda::Vendor::cublas && !variable.empty()) {
      detail += fmt::format("; {} asks for less precision, which certa overrules", variable);
    }
  })};
}

std::optional<Error> first_problem(const Findings& findings) {
  const auto found = std::find_if(findings.begin(), findings.end(),
                                  [](const Finding& finding) { return finding.problem.has_value(); });
  return found == findings.end() ? std::nullopt : found->problem;
}

}  // namespace

Diagnosis doctor(Device wanted) {
  Diagnosis diagnosis{examine_device(Device::cpu(), diagnosis::probes()), Device::cpu(), {}};
  diagnosis.problem = first_problem(diagnosis.findings);
  const auto append = [&](const Findings& more) {
    diagnosis.findings.insert(diagnosis.findings.end(), more.begin(), more.end());
  };

  const Findings driver = guarded("cuda", "driver", "starting the NVIDIA driver", examine_driver);
  append({driver.front(), examine_build()});
  std::vector<Device> gpus;
  for (int index = 0; index + 1 < std::ssize(driver); ++index) {
    gpus.push_back(Device::cuda(index));
  }
  if (wanted.is_cuda()) {
    diagnosis.selected = wanted;
    diagnosis.problem = driver.front().problem;
    gpus.assign(gpus.empty() ? 0 : 1, wanted);
  }
  for (const Device gpu : gpus) {
    const Findings findings = examine_gpu(gpu);
    append(findings);
    if (gpu == wanted ||
        (wanted == Device::automatic() && !diagnosis.selected.is_cuda() && !findings.front().problem)) {
      diagnosis.selected = gpu;
      diagnosis.problem = first_problem(findings);
    }
  }
  for (const cuda::Vendor vendor : cuda::all_vendors) {
    append(guarded("library", title(vendor), "loading " + title(vendor), [vendor] { return examine_library(vendor); }));
  }
  return diagnosis;
}

}  // namespace certa
