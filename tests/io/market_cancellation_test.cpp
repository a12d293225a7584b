#include <atomic>

#include "io/matrix_market/matrix_market.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

[[noreturn]] void throw_cancelled() { throw Error(ErrorCode::cancelled, "stopped", "Run it again."); }

TEST(MatrixMarketCancellation, LeavesTheRestOfTheFileUnread) {
  // The entries fill 23 chunks.
  std::string text = "%%MatrixMarket matrix coordinate real general\n1 1 1000000\n";
  for (int entry = 0; entry < 1'000'000; ++entry) {
    text += "1 1 1\n";
  }
  const Sandbox box;
  box.write("a.mtx", text);
  io::InputStream input(box / "a.mtx");
  const auto cancel_once = [polls = std::make_shared<std::atomic<int>>(0)] {
    if (++*polls == 1) {
      throw_cancelled();
    }
  };
  EXPECT_EQ(error_of([&] { io::read_matrix_market(input, {.threads = 1, .throw_if_cancelled = cancel_once}); }).code(),
            ErrorCode::cancelled);
  EXPECT_GT(input.read(text), text.size() / 2);
}

TEST(MatrixMarketCancellation, LeavesTheEarlierFile) {
  const Sandbox box;
  box.write("a.mtx", "earlier");
  const std::vector<std::int32_t> zero{0};
  const Array entry = Array::view(zero);
  EXPECT_EQ(
      error_of([&] { io::write_coordinates(box / "a.mtx", 2, {1, 1}, entry, entry, entry, throw_cancelled); }).code(),
      ErrorCode::cancelled);
  EXPECT_EQ(read_file(box / "a.mtx"), "earlier");
  EXPECT_THAT(box.files(), ::testing::ElementsAre("a.mtx"));
}

}  // namespace
}  // namespace certa::testing
