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

fuzz::Target target_named(std::string_view name) {
  const std::vector<fuzz::Target> targets = fuzz::all_targets(fixture(""));
  return *std::ranges::find(targets, name, &fuzz::Target::name);
}

TEST(FuzzFindings, ACheckpointWithAnImpossibleRoundOffOrCountIsRefused) {
  const Sandbox box;
  const fuzz::Target target = target_named("checkpoint");
  // The top bytes of the round-off, and of the first and the last count.
  for (const int offset : {55, 71, 103}) {
    std::string bytes = target.seeds[0];
    bytes[offset] = offset == 103 ? '\x7f' : '\xff';
    EXPECT_THAT(fuzz::refusal_of(target, bytes, box / "case"), HasSubstr("count of faults is impossible")) << offset;
  }
}

}  // namespace
}  // namespace certa::testing
