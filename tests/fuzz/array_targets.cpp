#include <cstring>

#include "arrays/sparse/file.hpp"
#include "certa/context.hpp"
#include "fuzz/archives.hpp"
#include "fuzz/targets.hpp"
#include "io/array_files/array_file.hpp"
#include "io/matrix_market/matrix_market.hpp"

namespace certa::fuzz {
namespace {

namespace fs = std::filesystem;

Context& context() {
  static Context cpu({.device = Device::cpu(), .threads = 1});
  return cpu;
}

std::string npy_of_ones(const std::string& type, const std::string& order, const std::string& shape,
                        std::size_t bytes) {
  return npy(type, order, shape, std::string(bytes, '\1'));
}

Array read_array(const fs::path& path, io::Integers integers, const io::TextOptions& options = {}) {
  io::InputStream input(path);
  return io::read_array(input, integers, options).array.to_host(context());
}

io::MarketMatrix read_matrix_market(const fs::path& path, int threads) {
  io::InputStream input(path);
  return io::read_matrix_market(input, {.threads = threads});
}

void read_any(std::string_view bytes, const fs::path& folder) {
  read_array(put(folder / "a", bytes), io::Integers::kept);
}

/// Version 1's length is mended, or most changes to the header would end at that.
void read_npy(std::string_view bytes, const fs::path& folder) {
  std::string file(bytes);
  if (const std::size_t end = file.find('\n', 10); end < 256 && file[6] == 1) {
    file[8] = static_cast<char>(end - 9);
  }
  put(folder / "a.npy", file);
  for (const io::Integers integers : {io::Integers::kept, io::Integers::as_float64}) {
    read_array(folder / "a.npy", integers);
  }
}

/// The first part is the file. The characters of the second choose the options.
void read_csv_array(std::string_view bytes, const fs::path& folder) {
  using Answer = io::TextOptions::Answer;
  const std::vector<std::string> parts = parts_of(bytes, 2);
  const auto choice = [&](std::size_t place, int count) {
    return place < parts[1].size() ? static_cast<unsigned char>(parts[1][place]) % count : 0;
  };
  const io::TextOptions options{"\0.,"[choice(0, 3)], "\0,;\t \n"[choice(1, 6)], static_cast<Answer>(choice(2, 3)),
                                static_cast<Answer>(choice(3, 3)),
                                static_cast<io::TextOptions::EmptyRows>(choice(4, 3))};
  const fs::path path = put(folder / "a.csv", parts[0]);
  read_array(path, io::Integers::kept, options);
  const Array table = read_array(path, io::Integers::as_float64, options);
  if (table.size() == 0 || table.shape().size() != 2) {
    return;
  }
  io::write_array(folder / "b.csv", table);
  const Array again =
      read_array(folder / "b.csv", io::Integers::as_float64, {.decimal_mark = '.', .header = Answer::no});
  require(again.shape() == table.shape() && again.dtype() == table.dtype(), "what was written reads back");
  if (table.shape()[1] == 3) {
    arrays::sparse::from_table(context(), path, {9, 9}, table, 0);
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
  const io::MarketMatrix shared = read_matrix_market(path, 3);
  const io::MarketMatrix alone = read_matrix_market(path, 1);
  require(is_same(alone.values, shared.values) && is_same(alone.rows, shared.rows) &&
              is_same(alone.columns, shared.columns),
          "threads change nothing");
  if (!alone.is_coordinate) {
    read_array(path, io::Integers::kept);
  }
  // A matrix rightly takes memory for each row, however few its entries.
  if (alone.shape[0] < 10'000 && alone.shape[1] < 10'000) {
    SparseMatrix::read(context(), path);
  }
}

}  // namespace

std::vector<Target> array_targets() {
  const std::string banner = "%%MatrixMarket matrix ";
  const std::string octave = "# name: A\n# type: ";
  const std::string segment = "Channels\t1\n***End_of_Header***\nX_Value\ta\tComment\n";
  return {
      {"npy",
       {npy_of_ones("<f8", "False", "(2, 3)", 48), npy_of_ones(">c8", "True", "(2, 1, 2)", 32),
        npy_of_ones("<i2", "False", "(3L,)", 6), npy_of_ones("|b1", "False", "()", 1),
        npy_of_ones(">u8", "True", "(0, 5)", 0), npy_of_ones("<f4", "True", "(0, 7, 99999)", 0)},
       read_npy},
      {"csv_array",
       {"1,2,3\n4,5,6.5e-3\n", "\ufeffTitle\r\nx;y\r\n1,5;\"2.000,25\"\r\n\r\n(3);5%\r\n", "(1+2j)\t-i\n1e3-2i\t$4\n",
        "1\u00a0000|\u22122|nan|inf\n", ",0,1\n0,1.5,\n1,NA,True\n", "\"a\" \"b\"\n\"1\" 1 2\n# note\n\"2\" 3 4\n",
        "sep=;\r\nx\r\n1,5\r\n", "date,x\n2026-03-16,1\n,\n16.03.2026,2\n\f00002",
        "row,column,value\n0,1,2.5\n8,8,1\n"},
       read_csv_array},
      {"octave",
       {octave + "complex matrix\n# rows: 1\n# columns: 2\n (1,2) (NA,4)\n",
        octave + "int8 matrix\n# ndims: 3\n 1 2 1\n 5\n 6\n",
        octave + "diagonal matrix\n# rows: 2\n# columns: 3\n1\n2\n",
        octave + "range\n# base, limit, increment\n0 1 0.25\n", octave + "scalar\n1\n"},
       read_any},
      {"labview",
       {"LabVIEW Measurement\nWriter_Version\t2\nDecimal_Separator\t,\n" + segment + "0\t1,5\n" + segment +
        "\t2\tnote\n"},
       read_any},
      {"packed_array",
       {gzip("1,2\n") + gzip("3,4\n"), gzip(npy_of_ones("<i2", "False", "(3,)", 6)),
        zip({{"a/", ""}, {"a.csv", "1 2\n"}}), zip({{"arr_0.npy", npy_of_ones("<f2", "False", "(2,)", 4)}}),
        std::string("\xff\xfe\x31\0\t\0\x32\0", 8)},
       read_any},
      {"matrix_market",
       {banner + "coordinate real general\n% note\n3 4 3\n1 1 1.5\n\f\n3 4 -2e3\n\f\n\f\r\n2 2 +1\n",
        banner + "coordinate complex hermitian\r\n2 2 2\r\n1 1 1 0\r\n2 1 3 4\r\n",
        banner + "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n", banner + "array integer general\n2 1\n7\n-8\n",
        banner + "array real skew-symmetric\n3 3\n1\n2\n3", banner + "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n"},
       read_market}};
}

}  // namespace certa::fuzz
