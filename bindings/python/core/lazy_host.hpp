// What lazy arrays need of Python: the class of their objects, the user's place in the source, and a session to run in.
#pragma once

#include "certa/lazy_array.hpp"
#include "session.hpp"

namespace certa::python {

/// The graph of lazy arrays is touched only with the GIL, which is released while kernels run.
class LazyHost final : public detail::LazyRunner {
 public:
  /// What certa/_array/array.py hands over when it is imported.
  struct FrontEnd {
    nb::object array_class;
    /// NumPy's dtype for each DType.
    nb::list dtypes;
    /// `session_for(device)` gives the Session that computes on a device.
    nb::object session_for;
    /// `coerce(value, device)` turns any operand but a Python number into an array.
    nb::object coerce;
    /// The ContextVar of `certa.errstate`, whose value is a tuple of a NonFinite's number and whether integers wrap.
    nb::object rules;
    /// Frames of files in this folder are certa's own.
    std::string package_folder;
  };

  /// The one instance, which is never destroyed.
  static LazyHost& get();
  static std::shared_ptr<detail::LazyRunner> runner() { return {std::shared_ptr<void>(), &get()}; }

  detail::Provenance provenance() override;
  void run(Device device, const std::function<void(Context&)>& work) override;
  void record(Report report) override { Session::record(std::move(report)); }
  /// Python's users get reports from `last_report`.
  Report take_report() override { return {}; }

  /// Makes a `certa.Array`.
  nb::object wrap(LazyArray array) const;
  /// Returns null unless `object` is a `certa.Array`.
  const LazyArray* unwrap(nb::handle object) const;

  FrontEnd front_end;

 private:
  /// The lasting copy of a source file's name, or null for a file of certa's own.
  const char* user_file(nb::handle name);

  nb::dict files_;
};

/// An object that the type stub calls a `certa.Array`.
struct ArrayObject : nb::object {
  static constexpr auto Name = nb::detail::const_name("certa.Array");  // NOLINT(readability-identifier-naming)
  using nb::object::object;
};

inline ArrayObject wrap(LazyArray array) {
  return nb::steal<ArrayObject>(LazyHost::get().wrap(std::move(array)).release());
}

}  // namespace certa::python
