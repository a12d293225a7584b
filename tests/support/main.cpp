#include <gmock/gmock.h>

int main(int argc, char** argv) {
  // A death test then starts a fresh process, in which no driver is loaded yet.
  ::testing::GTEST_FLAG(death_test_style) = "threadsafe";
  ::testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
