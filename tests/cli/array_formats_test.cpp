// Binary, compressed and foreign files, through the command.
#include <fmt/core.h>

#include "cli/samples.hpp"
#include "fuzz/archives.hpp"
#include "io/array_files/unpack.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using namespace std::string_literals;
using fuzz::gzip;
using fuzz::npy;
using fuzz::zip;

Ran run_on(const std::string& command, const std::string& name, const std::string& contents) {
  const Sandbox box;
  box.write(name, contents);
  box.write("ones.csv", "1\n1\n1\n");
  return box.run(fmt::format(fmt::runtime(command), name) + " --device cpu");
}

Ran sum_of(const std::string& name, const std::string& contents) {
  return run_on("certa reduce sum {}", name, contents);
}

std::string utf16(std::string_view ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) {
    bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  }
  return bytes;
}

const std::string text = "1.5\t2.5\t3.5\r\n4.5\t5.5\t6.5\r\n";
const std::string market = "%%MatrixMarket matrix array real general\n2 3\n1.5\n4.5\n2.5\n5.5\n3.5\n6.5\n";
const std::string binary = npy("<f8", "False", "(2, 3)", bytes_of<double>({1.5, 2.5, 3.5, 4.5, 5.5, 6.5}));

TEST(ArrayFormats, AreToldByTheirContents) {
  for (const auto& [name, contents] : std::vector<std::array<std::string, 2>>{
           {"a.tsv", text},
           {"a.dat", utf16(text, false)},
           {"a.mtx", utf16(market, true)},
           {"a.txt", market},
           {"a.mtx.gz", gzip(market)},
           {"a.csv.gz", gzip(text.substr(0, 9)) + gzip(text.substr(9))},
           {"a.npy.gz", gzip(binary)},
           {"a.npz", zip({{"arr_0.npy", binary}})},
           {"a.zip", zip({{"folder/a.csv", text}, {"__MACOSX/folder/._a.csv", "x"}})}}) {
    const Ran ran = sum_of(name, contents);
    EXPECT_EQ(ran.out, "24\n") << ran.err;
    EXPECT_THAT(ran.err, HasSubstr("read " + name + ": float64 (2, 3)"));
  }
  for (const std::string& contents : {text, binary, gzip(market)}) {
    EXPECT_EQ(run_on("cat {} | certa reduce sum -", "a", contents).out, "24\n");
  }
}

TEST(ArrayFormats, TakeEverySpellingOfADtype) {
  const std::string doubles = bytes_of<double>({1, 2, 3});
  for (const auto& [descr, data] : std::vector<std::array<std::string, 2>>{{"f8", doubles},
                                                                           {"=f8", doubles},
                                                                           {"<d", doubles},
                                                                           {"float64", doubles},
                                                                           {"i4", bytes_of<std::int32_t>({1, 2, 3})},
                                                                           {"B", "\1\2\3"},
                                                                           {">f2", "\x3c\0\x40\0\x42\0"s}}) {
    EXPECT_EQ(sum_of("a.npy", npy(descr, "False", "(3,)", data)).out, "6\n") << descr;
  }
  // The largest, the smallest subnormal, -2, infinity and NaN.
  const std::string halves = bytes_of<std::uint16_t>({0x7bff, 0x0001, 0xc000, 0x7c00, 0x7e00});
  EXPECT_EQ(run_on("certa sort {}", "a.npy", npy("<f2", "False", "(5,)", halves)).out,
            "-2\n5.9604645e-08\n65504\ninf\nnan\n");
}

TEST(ArrayFormats, ThatCannotBeReadNameTheRemedy) {
  std::string corrupt_gzip = gzip(binary);
  corrupt_gzip[corrupt_gzip.size() - 6] ^= 1;
  std::string corrupt_zip = zip({{"a.npy", binary}});
  corrupt_zip[corrupt_zip.find("PK\1\2") + 16] ^= 1;
  for (const auto& [name, contents, words] : std::vector<std::array<std::string, 3>>{
           {"a.xlsx", "PK\3\4", "'CSV UTF-8'"},
           {"a.csv", zip({{"[Content_Types].xml", "x"}, {"xl/workbook.xml", "x"}}), "a spreadsheet workbook"},
           {"a.mat", "MATLAB 5.0 MAT-file", "writematrix"},
           {"a.rds", gzip("X\n\0\0\0\3"s), "write.csv"},
           {"a.tar.gz", gzip(std::string(257, '\0') + "ustar\0"s), "tar xf"},
           {"a.npz", zip({{"x.npy", binary}, {"y.npy", binary}}),
            "2 arrays or files, and one is needed: 'x.npy', 'y.npy'"},
           {"a.npz", zip({{"format.npy", ""}, {"shape.npy", ""}, {"data.npy", ""}}), "mmwrite"},
           {"a.npz", zip({{"a.npy", binary}}).substr(0, 80), "truncated"},
           {"a.npz", corrupt_zip, "CRC"},
           {"a.npy.gz", corrupt_gzip, "incorrect data check"},
           {"a.csv.gz", gzip(text).substr(0, gzip(text).size() - 4), "truncated"},
           {"a.npy.gz", gzip(binary + binary), "bytes past its array"},
           {"a.npy.gz", gzip(npy("<f8", "False", "(99999999999,)", "")), "unpacks past the limit"},
           {"a.csv", utf16(text, false).substr(2), "no byte-order mark"},
           {"a.csv", utf16(text, false) + 'x', "a.csv: the text starts as UTF-16"},
           {"a.npy", npy("<U1", "False", "(1,)", "x\0\0\0"s), "is text"}}) {
    const Ran ran = sum_of(name, contents);
    EXPECT_EQ(ran.status, 2) << words;
    EXPECT_THAT(ran.err, HasSubstr(words));
  }
}

TEST(ArrayFormats, StopUnpackingAtTheLimit) {
  const Sandbox box;
  const std::string member = gzip(std::string(1 << 20, '0'));
  std::string bomb;
  for (std::uint64_t bytes = 0; bytes <= io::unpacked_bytes_allowed; bytes += 1 << 20) {
    bomb += member;
  }
  box.write("a.gz", bomb);
  platform::File file = platform::File::open(box / "a.gz");
  const std::unique_ptr<io::Unpacker> unpacker = io::unpack_gzip(box / "a.gz", file, "");
  std::string buffer(1 << 20, '\0');
  const Error error = error_of([&] {
    while (unpacker->read(buffer) > 0) {
    }
  });
  EXPECT_THAT(error.message(), HasSubstr("unpacks past the limit"));

  // The directory's entry states the unpacked size, whose top byte this sets.
  std::string archive = zip({{"a.csv", text}});
  archive[archive.find("PK\1\2") + 27] = '\x7f';
  EXPECT_THAT(sum_of("a.zip", archive).err, HasSubstr("unpacks past the limit"));
}

TEST(ArrayFormats, IncludeTheBannersThatScipyWrites) {
  const std::string banner = "%%MatrixMarket matrix coordinate ";
  const std::string command = "certa spmv {} ones.csv";
  const std::string unsigned_integers = banner + "unsigned-integer general\n2 3 3\n1 1 2\n1 3 5\n2 2 4\n";
  EXPECT_EQ(run_on(command, "a.mtx", unsigned_integers).out, "7\n4\n");
  EXPECT_EQ(run_on(command, "a.mtx.gz", gzip(unsigned_integers)).out, "7\n4\n");
  EXPECT_EQ(run_on(command, "a.mtx", banner + "real hermitian\n3 3 2\n2 1 2.5\n3 3 1\n").out, "2.5\n2.5\n1\n");
}

/// The entry is malformed, so this error shows that it was never read.
TEST(ArrayFormats, AMatrixOfTheWrongShapeIsRefusedBeforeItsEntries) {
  const std::string words = "a matrix of shape (10000000, 10000000) needs a length of 10000000";
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  EXPECT_THAT(run_on("certa spmv {} ones.csv", "a.mtx", banner + "10000000 10000000 1\n?\n").err, HasSubstr(words));
  EXPECT_THAT(run_on("certa spmv {} ones.csv --shape 1e7,1e7", "a.csv", "?\n").err, HasSubstr(words));
}

TEST(ArrayFormats, TripletsKeepTheirOrderUnderAnyHeader) {
  const std::string command = "certa spmv {} ones.csv --shape 2,3";
  EXPECT_EQ(run_on(command, "a.csv", ",row,col,value\n0,1,2,5\n").out, "0\n5\n");
  EXPECT_THAT(run_on(command, "a.txt", "# col row value\n1 0 5\n").err, HasSubstr("'col' is column 1"));
  EXPECT_THAT(run_on(command, "a.csv", "row,value,col\n1,2,0\n").err, HasSubstr("'col' is column 3"));
}

TEST(ArrayFormats, TextOptionsTakeAValueForEachFile) {
  const std::string numbered = "0,1,2\n1.5,2.5,3.5\n";
  const Ran ran = run_on("certa matmul {} ones.csv --header yes,no --json", "a.csv", numbered);
  EXPECT_THAT(ran.out, ::testing::StartsWith("7.5\n"));
  EXPECT_EQ(ran.json("/inputs/A/shape/1"), "3");
  EXPECT_EQ(ran.json("/inputs/B/shape/0"), "3");
  EXPECT_EQ(run_on("certa spmv {} ones.csv --header yes,no", "a.csv", numbered).out, "7.5\n");
  EXPECT_THAT(run_on("certa sort {} --header yes,no", "a.csv", numbered).err, HasSubstr("reads 1 file"));
}

TEST(ArrayFormats, WrittenAsTextReadBack) {
  for (const std::string name : {"b.csv", "b.tsv", "b.txt"}) {
    const std::string command = fmt::format("certa sort {{}} --device cpu -o {0} && certa reduce sum {0}", name);
    EXPECT_EQ(run_on(command, "a.csv", "2,1,0\n1.5,2.5,3.5\n").out, "10.5\n") << name;
    EXPECT_EQ(run_on(command, "a.csv", "1.125,2\n").out, "3.125\n") << name;
  }
}

}  // namespace
}  // namespace certa::testing
