// The fuzz targets on their seeds, and on what fuzzing has found.
#include "fuzz/targets.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

TEST(FuzzTargets, ReadTheirSeeds) {
  const Sandbox box;
  for (const fuzz::Target& target : fuzz::all_targets(fixture(""))) {
    for (const std::string& seed : target.seeds) {
      EXPECT_EQ(fuzz::refusal_of(target, seed, box / "case"), "") << target.name << ": " << seed;
    }
  }
}

TEST(FuzzTargets, ReadOrRefuseASeedThatIsCutShort) {
  const Sandbox box;
  for (const fuzz::Target& target : fuzz::all_targets(fixture(""))) {
    for (const std::string& seed : target.seeds) {
      for (std::size_t size = 0; size < seed.size(); size += seed.size() / 4 + 1) {
        EXPECT_NO_THROW(fuzz::refusal_of(target, seed.substr(0, size), box / "case")) << target.name << ": " << size;
      }
    }
  }
}

}  // namespace
}  // namespace certa::testing
