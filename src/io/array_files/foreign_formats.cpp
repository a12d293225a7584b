// The table of formats that certa recognises but does not read, each with the way to export an array from it.
#include "io/array_files/foreign_formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "certa/error.hpp"
#include "io/text/text.hpp"

namespace certa::io {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view name;
  std::string_view remedy;
  std::array<std::string_view, 5> extensions{};
  /// The magic numbers, any of which stands at `signature_offset` in such a file.
  std::array<std::string_view, 4> signatures{};
  std::size_t signature_offset = 0;
};

constexpr ForeignFormat workbook{.name = "a spreadsheet workbook",
                                 .remedy = "Export the sheet: choose File > Save As, and the type 'CSV UTF-8'.",
                                 .extensions = {".xlsx", ".xlsm", ".xlsb", ".ods", ".numbers"},
                                 .signatures = {"\xd0\xcf\x11\xe0"}};

constexpr std::array foreign_formats{
    workbook,
    ForeignFormat{
        .name = "a MATLAB or Octave binary file",
        .remedy = "Export the array: writematrix(A, 'a.csv') in MATLAB, or save('-text', 'a.txt', 'A') in Octave. For "
                  "every bit, use numpy.save('a.npy', scipy.io.loadmat(FILE)['A']).",
        .extensions = {".mat"},
        .signatures = {"MATLAB 5.0 MAT-file", "MATLAB 7.3 MAT-file", "Octave-1-"}},
    ForeignFormat{.name = "an R data file",
                  .remedy = "Export the array in R, with write.csv(x, 'a.csv').",
                  .extensions = {".rds", ".rda", ".rdata"},
                  .signatures = {"RDX2\n", "RDX3\n", "X\n\0\0\0"sv}},
    ForeignFormat{.name = "a LabVIEW TDMS file",
                  .remedy = "Export the array with Write Delimited Spreadsheet, or as a text measurement file (.lvm).",
                  .extensions = {".tdms"},
                  .signatures = {"TDSm"}},
    ForeignFormat{.name = "an HDF5 file",
                  .remedy = "Export one data set, as by numpy.save('a.npy', h5py.File(FILE)[NAME][()]).",
                  .extensions = {".h5", ".hdf5"},
                  .signatures = {"\x89HDF"}},
    ForeignFormat{.name = "a Parquet, Feather or pickle file",
                  .remedy = "Load it in Python, and export it with numpy.save('a.npy', numpy.asarray(x)).",
                  .extensions = {".parquet", ".feather", ".pkl", ".pickle"},
                  .signatures = {"PAR1\x15", "ARROW1\0"sv, "\x80\x04\x95", "\x80\x05\x95"}},
    ForeignFormat{.name = "compressed with bzip2, xz, zstd or 7-Zip",
                  .remedy = "Unpack it first, or compress it with gzip.",
                  .signatures = {"BZh91AY", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf"}},
    ForeignFormat{.name = "compressed twice", .remedy = "Unpack it first.", .signatures = {"\x1f\x8b", "PK\3\4"}},
    ForeignFormat{.name = "a tar archive",
                  .remedy = "Unpack it with `tar xf FILE`, and pass the file that holds the array.",
                  .signatures = {"ustar\0"sv, "ustar  \0"sv},
                  .signature_offset = 257}};

bool has_signature(const ForeignFormat& format, std::string_view start) {
  start.remove_prefix(std::min(format.signature_offset, start.size()));
  return std::ranges::any_of(format.signatures,
                             [&](std::string_view bytes) { return !bytes.empty() && start.starts_with(bytes); });
}

bool has_extension(const ForeignFormat& format, const fs::path& path) {
  const std::string extension = keyword(path.extension().string());
  return !extension.empty() && std::ranges::find(format.extensions, extension) != format.extensions.end();
}

[[noreturn]] void refuse(const ForeignFormat& format, const fs::path& path) {
  throw Error(ErrorCode::invalid_input, fmt::format("{} is {}, which certa does not read", path.string(), format.name),
              std::string(format.remedy));
}

}  // namespace

void refuse_if_foreign(const fs::path& path, std::string_view start) {
  for (const ForeignFormat& format : foreign_formats) {
    if (has_signature(format, start)) {
      refuse(format, path);
    }
  }
  for (const ForeignFormat& format : foreign_formats) {
    if (has_extension(format, path)) {
      refuse(format, path);
    }
  }
}

bool has_workbook_extension(const fs::path& path) { return has_extension(workbook, path); }

void refuse_workbook(const fs::path& path) { refuse(workbook, path); }

}  // namespace certa::io
