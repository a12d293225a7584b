// Computes a GIMPS certificate (certificate.hpp): squares a downloaded value repeatedly modulo 2^p - 1, and hashes the
// result.
#include "mersenne/gimps/certificate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/files/digest.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/arithmetic/numbers.hpp"
#include "mersenne/gimps/line_matching.hpp"
#include "mersenne/proof/exponentiator.hpp"

namespace certa::mersenne {

std::filesystem::path certificate_path(const std::filesystem::path& folder, std::int64_t exponent) {
  return folder / fmt::format("M{}.cert", exponent);
}

Certificate::Certificate(const std::filesystem::path& folder, const MersenneTask& task)
    : path_(certificate_path(folder, task.exponent)),
      exponent_(task.exponent),
      squarings_(task.squarings),
      start_(read_start()) {}

void Certificate::require_usable_file(const std::filesystem::path& folder, const MersenneTask& task) {
  const Certificate checked(folder, task);
}

mpz_class Certificate::read_start() const {
  const std::size_t size = residue_bytes(exponent_);
  const std::string bytes = io::read_whole(path_, size);
  mpz_class start = reduced(from_bytes(bytes), exponent_);
  if (bytes.size() != size || start == 0) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{} has {} bytes, and needs {} that are not all zero", path_.string(), bytes.size(), size),
                "Download it again.");
  }
  return start;
}

CertificateResult Certificate::compute(Context& context, const MersenneOptions& options,
                                       const Assignment& assignment) const {
  announce_device(context, exponent_, squarings_, options);
  CertificateResult result;
  result.report = run_on_backend(context, "certificate", exponent_, options, [&](const Backend& backend) {
    Exponentiator exponentiator(backend, exponent_, options, assignment);
    std::string digest = io::sha3_256({to_bytes(exponentiator.square_repeatedly(start_, 0, squarings_), exponent_)});
    std::ranges::reverse(digest);
    result.hash = io::hexadecimal(digest);
    result.status = exponentiator.last_status();
    return exponentiator.last_report();
  });
  return result;
}

bool Certificate::has_file_changed() const {
  try {
    return read_start() != start_;
  } catch (const Error&) {
    // A file that is there and cannot be read may be a download in progress.
    return io::is_there(path_);
  }
}

CertificateFile Certificate::review_file(bool is_line_in_work_file,
                                         const std::function<std::string()>& read_work) const {
  if (!has_file_changed()) {
    return CertificateFile::unchanged;
  }
  const bool is_only_line = is_line_in_work_file && count_certificates(read_work(), exponent_) == 1;
  return is_only_line ? CertificateFile::replaced_for_this_line : CertificateFile::replaced_for_another_line;
}

}  // namespace certa::mersenne
