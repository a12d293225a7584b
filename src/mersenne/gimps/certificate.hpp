// Certificates, with which GIMPS finishes verifying someone else's PRP proof. The server folds the proof into one
// starting value, which is downloaded as M<p>.cert. The worker squares that as often as its Cert= line says, and
// returns a hash of the result.
#pragma once

#include <gmpxx.h>

#include "certa/mersenne_work.hpp"
#include "mersenne/run/assignment.hpp"

namespace certa::mersenne {

std::filesystem::path certificate_path(const std::filesystem::path& folder, std::int64_t exponent);

struct CertificateResult {
  /// The SHA3-256 of the last residue, in hexadecimal with its last byte first, as GIMPS expects.
  std::string hash;
  MersenneStatus status;
  Report report;
};

/// What has happened to a certificate's file while its squarings ran. All certificates of an exponent have the same
/// file name, so a download may have replaced it.
enum class CertificateFile {
  /// It still holds the same value, or it is gone.
  unchanged,
  /// It is meant for the running line, whose work must start again.
  replaced_for_this_line,
  /// It is meant for another line, so the result stands and the file must be kept.
  replaced_for_another_line,
};

class Certificate {
 public:
  /// Reads the starting value. Throws if its file is missing or cannot be one.
  Certificate(const std::filesystem::path& folder, const MersenneTask& task);

  /// Throws whatever the constructor would.
  static void require_usable_file(const std::filesystem::path& folder, const MersenneTask& task);

  CertificateResult compute(Context& context, const MersenneOptions& options, const Assignment& assignment) const;

  /// Reads the file again. `read_work` gives the work file's text, and is called only if the file has changed.
  CertificateFile review_file(bool is_line_in_work_file, const std::function<std::string()>& read_work) const;

 private:
  mpz_class read_start() const;
  bool has_file_changed() const;

  std::filesystem::path path_;
  std::int64_t exponent_;
  std::int64_t squarings_;
  mpz_class start_;
};

}  // namespace certa::mersenne
