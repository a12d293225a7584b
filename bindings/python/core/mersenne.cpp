// The Mersenne bindings of `certa._core`, which certa/_mersenne.py wraps: one test, a GIMPS work folder, and the check
// of a proof.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "certa/mersenne_work.hpp"
#include "enumeration.hpp"
#include "mersenne/names.hpp"
#include "session.hpp"
#include "text.hpp"

namespace certa::python {
namespace {

/// The arguments of Python's `MersenneStatus` that follow the exponent.
nb::tuple fields_of(const MersenneStatus& status) {
  return nb::make_tuple(status.iterations, status.total_iterations, status.res64, status.is_prime, status.fft_length,
                        status.shift, status.roundoff, status.seconds_per_iteration, status.faults.total());
}

std::function<void(const std::string&)> logger_for(Session& session) {
  return [&session](const std::string& text) {
    session.call_python([&] { nb::module_::import_("certa._mersenne").attr("log_notice")(text_of(text)); });
  };
}

}  // namespace

void bind_mersenne(nb::module_& module) {
  bind_enumeration<MersenneTest>(module, "MersenneTest");
  nb::class_<MersenneOptions>(module, "MersenneOptions")
      .def(nb::init<>())
      .def_rw("test", &MersenneOptions::test)
      .def_rw("iterations", &MersenneOptions::iterations)
      .def_rw("shift", &MersenneOptions::shift)
      .def_rw("directory", &MersenneOptions::directory)
      .def_rw("checkpoint_every", &MersenneOptions::checkpoint_every)
      .def_rw("checkpoint_seconds", &MersenneOptions::checkpoint_seconds)
      .def_rw("report_every", &MersenneOptions::report_every)
      .def_rw("polite", &MersenneOptions::polite)
      .def_rw("known_factors", &MersenneOptions::known_factors)
      .def_rw("proof_power", &MersenneOptions::proof_power)
      .def_rw("log", &MersenneOptions::log)
      .def_rw("compare_with", &MersenneOptions::compare_with);

  module.def("mersenne", [](Session& session, std::int64_t exponent, MersenneOptions options,
                            const std::optional<nb::object>& on_report) {
    options.on_notice = logger_for(session);
    if (on_report) {
      options.on_report = [&](const MersenneStatus& status) {
        session.call_python([&] { (*on_report)(fields_of(status)); });
      };
    }
    const MersenneResult result =
        session.checked([&](Context& context) { return test_mersenne(context, exponent, options); });
    return std::pair(fields_of(result.status), result.proof ? std::optional(result.proof->path) : std::nullopt);
  });
  module.def("mersenne_work", [](Session& session, const std::filesystem::path& folder, MersenneOptions each,
                                 const std::string& user, const std::string& computer) {
    each.on_notice = logger_for(session);
    const MersenneWorkOptions options{.folder = folder, .each = each, .user = user, .computer = computer};
    return session.checked([&](Context& context) { return do_mersenne_work(context, options); }).results;
  });
  module.def("verify_proof", [](Session& session, const std::filesystem::path& path) {
    const VerifiedProof proof = session.checked([&](Context& context) { return verify_mersenne_proof(context, path); });
    return std::tuple(proof.exponent, proof.power, proof.known_factors, proof.res64, proof.is_prime);
  });
}

}  // namespace certa::python
