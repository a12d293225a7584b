#include <cstring>

#include "certa/context.hpp"
#include "fuzz/targets.hpp"
#include "io/array_file.hpp"
#include "io/matrix_market.hpp"
#include "sparse/file.hpp"

namespace certa::fuzz {
namespace {

namespace fs = std::filesystem;

Context& context() {
  static Context cpu({.device = Device::cpu(), .threads = 1});
  return cpu;
}

std::string npy(const std::string& type, const std::string& order, const std::string& shape, std::size_t bytes) {
  const std::string header = "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + std::string(bytes, '\1');
}

/// Version 1's length is mended, or most changes to the header would end at that.
void read_npy(std::string_view bytes, const fs::path& folder) {
  std::string file(bytes);
  if (const std::size_t end = file.find('\n', 10); end < 256 && file[6] == 1) {
    file[8] = static_cast<char>(end - 9);
  }
  put(folder / "a.npy", file);
  for (const io::Integers integers : {io::Integers::kept, io::Integers::as_float64}) {
    io::read_npy(folder / "a.npy", integers).to_host(context());
  }
}

void read_csv_array(std::string_view bytes, const fs::path& folder) {
  std::vector<std::string> notes;
  const fs::path path = put(folder / "a.csv", bytes);
  io::read_array(path, 0, io::Integers::kept, notes);
  const Array table = io::read_array(path, 0, io::Integers::as_float64, notes);
  io::write_array(folder / "b.csv", table);
  const Array again = io::read_array(folder / "b.csv", '.', io::Integers::as_float64, notes);
  require(again.shape() == table.shape() && again.dtype() == table.dtype(), "what was written reads back");
  if (table.shape()[1] == 3) {
    sparse::from_table(context(), path, {9, 9}, table, 0);
  }
}

bool is_same(const Array& a, const Array& b) {
  return a.bytes() == b.bytes() && (a.bytes() == 0 || std::memcmp(a.data(), b.data(), a.bytes()) == 0);
}

/// Each form feed becomes a long comment, so that a small input spans the pieces that threads share.
void read_market(std::string_view bytes, const fs::path& folder) {
  std::string file;
  for (const std::string& part : parts_of(bytes, 4)) {
    file += file.empty() || part.empty() ? part : std::string(131'000, '%') + part;
  }
  const fs::path path = put(folder / "a.mtx", file);
  const io::MarketMatrix shared = io::read_matrix_market(path, {.threads = 3});
  const io::MarketMatrix alone = io::read_matrix_market(path, {});
  require(is_same(alone.values, shared.values) && is_same(alone.rows, shared.rows) &&
              is_same(alone.columns, shared.columns),
          "threads change nothing");
  std::vector<std::string> notes;
  if (!alone.is_coordinate) {
    io::read_array(path, 0, io::Integers::kept, notes);
  }
  // A matrix rightly takes memory for each row, however few its entries.
  if (alone.shape[0] < 10'000 && alone.shape[1] < 10'000) {
    SparseMatrix::read(context(), path);
  }
}

}  // namespace

std::vector<Target> array_targets() {
  const std::string banner = "%%MatrixMarket matrix ";
  return {
      {"npy",
       {npy("<f8", "False", "(2, 3)", 48), npy(">c8", "True", "(2, 1, 2)", 32), npy("<i2", "False", "(3L,)", 6),
        npy("|b1", "False", "()", 1), npy(">u8", "True", "(0, 5)", 0), npy("<f4", "True", "(0, 7, 99999)", 0)},
       read_npy},
      {"csv_array",
       {"1,2,3\n4,5,6.5e-3\n", "\ufeffTitle\r\nx;y\r\n1,5;\"2.000,25\"\r\n\r\n(3);5%\r\n", "(1+2j)\t-i\n1e3-2i\t$4\n",
        "1 000|\u22122|nan|inf\n", "row,column,value\n0,1,2.5\n8,8,1\n"},
       read_csv_array},
      {"matrix_market",
       {banner + "coordinate real general\n% note\n3 4 3\n1 1 1.5\n\f\n3 4 -2e3\n\f\n\f\r\n2 2 +1\n",
        banner + "coordinate complex hermitian\r\n2 2 2\r\n1 1 1 0\r\n2 1 3 4\r\n",
        banner + "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n", banner + "array integer general\n2 1\n7\n-8\n",
        banner + "array real skew-symmetric\n3 3\n1\n2\n3", banner + "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n"},
       read_market}};
}

}  // namespace certa::fuzz
