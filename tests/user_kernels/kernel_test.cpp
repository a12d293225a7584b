#include <fstream>

#include "cuda/gpu.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/vendor.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;

constexpr const char* axpy = R"(template <class T>
__global__ void axpy(int count, T factor, const T* __restrict__ x, T* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += factor * x[i];
})";

class UserKernels : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    set_variable("XDG_CACHE_HOME", (box / "cache").string());
    try {
      Context host(Device::cpu());
      UserKernel(host, "__global__ void nothing() {}", "nothing");
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::library_missing) << error.what();
      GTEST_SKIP() << error.message();
    }
  }
  void TearDown() override { set_variable("XDG_CACHE_HOME", ""); }

  Sandbox box;
};
CERTA_ON_EACH_DEVICE(UserKernels);

TEST_P(UserKernels, ShowTheLineThatDoesNotCompile) {
  const Error error =
      error_of([&] { UserKernel(context(), "__global__ void f(int* x) {\n  x[0] = missing;\n}", "f", {"mine.cu"}); });
  EXPECT_THAT(error.message(),
              AllOf(HasSubstr("mine.cu(2)"), HasSubstr("x[0] = missing;"), Not(HasSubstr("certa_signature"))));
  EXPECT_THAT(error_of([&] { UserKernel(context(), axpy, "axby"); }).message(),
              HasSubstr("no single __global__ function 'axby'"));
}

TEST_P(UserKernels, GetNoWarningForTheOldestCardThatTheCompilerKnows) {
  const bool is_of_cuda_12 = cuda::vendor_library(cuda::Vendor::nvrtc).version.starts_with("12.");
  const cuda::Compilation compiled = cuda::compile_source({.text = "__global__ void f() {}",
                                                           .file_name = "f.cu",
                                                           .flags = {is_of_cuda_12 ? "-arch=sm_50" : "-arch=sm_75"}});
  EXPECT_FALSE(compiled.cubin.empty());
  EXPECT_EQ(compiled.log, "");
}

TEST_P(UserKernels, AreCachedUnlessTheFileIsDamaged) {
  const auto was_cached = [&](const std::string& flag) {
    return UserKernel(context(), axpy, "axpy<float>", {.flags = {flag}}).was_cached();
  };
  EXPECT_FALSE(was_cached("-DA"));
  EXPECT_TRUE(was_cached("-DA"));
  EXPECT_FALSE(was_cached("-DB"));
  for (const auto& file : std::filesystem::directory_iterator(box / "cache/certa/kernels")) {
    std::fstream(file.path()).seekp(900).write("junk", 4);
  }
  EXPECT_FALSE(was_cached("-DA"));
  EXPECT_TRUE(was_cached("-DA"));
}

TEST_P(UserKernels, ListParametersWhoseTypesHoldCommasAndBrackets) {
  const std::string source = R"(template <class A, class B> struct Pair { A a; B b; };
__global__ void none() {}
extern "C" __global__ void nested(const Pair<int, float>* pairs, int (*rows)[3], short count) {})";
  EXPECT_THAT(UserKernel(context(), source, "none").parameters(), ElementsAre());
  EXPECT_THAT(UserKernel(context(), source, "nested").parameters(),
              ElementsAre("Pair<int, float> const*", "int (*) [3]", "short"));
}

TEST_P(UserKernels, CheckTheirArguments) {
  const UserKernel kernel(context(), axpy, "axpy<double>");
  EXPECT_THAT(kernel.parameters(), ElementsAre("int", "double", "double const*", "double*"));
  const Array x = array_of(DType::float64, {1}, {1});
  const auto refusal = [&](const std::vector<KernelArgument>& arguments) {
    return error_of([&] { kernel.launch(context(), {}, arguments); }).message();
  };
  EXPECT_THAT(refusal({1, 2.0, x}),
              HasSubstr("takes 4 arguments (int, double, double const*, double*), and was given 3"));
  EXPECT_THAT(refusal({1.5, 2.0, x, x}), HasSubstr("argument 1 of 4 is the real number 1.5, but its parameter is int"));
  EXPECT_THAT(refusal({INT64_C(1) << 31, 2.0, x, x}), HasSubstr("argument 1"));
  EXPECT_THAT(refusal({1, x, x, x}), HasSubstr("argument 2"));
  EXPECT_THAT(refusal({1, 2, Array::empty(DType::float32, {1}), x}),
              HasSubstr("argument 3 of 4 is an array of float32"));
  EXPECT_THAT(refusal({1, 2, x, 0}), HasSubstr("argument 4"));
  if (!GetParam().is_cuda()) {
    EXPECT_THAT(refusal({1, 2, x, x}), HasSubstr("needs a GPU"));
  }
}

using UserKernelsOnGpu = UserKernels;
CERTA_ON_DEVICES(UserKernelsOnGpu, Device::cuda());

TEST_P(UserKernelsOnGpu, RunOnHostAndDeviceArraysWithinTheDevicesLimits) {
  const UserKernel kernel(context(), axpy, "axpy<float>");
  const Array x = array_of(DType::float32, {300}, Values(300, 2));
  for (const Array& y : {array_of(DType::float32, {300}, Values(300, 1)),
                         array_of(DType::float32, {300}, Values(300, 1)).to_device(context())}) {
    kernel.launch(context(), LaunchSize::covering(300), {300, -1.5, x, y});
    EXPECT_EQ(values_of(context(), y), Values(300, -2));
  }
  const auto refusal = [&](const LaunchSize& size) {
    return error_of([&] { kernel.launch(context(), size, {0, 1, x, x}); }).message();
  };
  EXPECT_THAT(refusal({.blocks = {1, 70'000, 1}}), HasSubstr("allows 0 to 65535"));
  EXPECT_THAT(refusal({.threads = {64, 64, 1}}), HasSubstr("4096 threads in a block"));
  EXPECT_THAT(refusal({.shared_bytes = 1 << 20}), HasSubstr("shared memory"));
  const int most = cuda::attribute(0, cuda::Attribute::shared_memory_opt_in);
  EXPECT_EQ(kernel.launch(context(), {.shared_bytes = most}, {0, 1, x, x}).outcome, Outcome::none);
}

TEST_P(UserKernelsOnGpu, ThatWriteToAWildAddressAreNamedAndCpuWorkGoesOn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto misbehave = [&] {
    Context automatic;
    const UserKernel kernel(automatic, "extern \"C\" __global__ void stray(double* x) { x[1L << 44] = 1; }", "stray");
    const Array x = array_of(DType::float64, {2}, {1, 2});
    const Error error = error_of([&] { kernel.launch(automatic, {}, {x}); });
    const Result total = sum(automatic, x);
    std::cerr << name(error.code()) << ' ' << error.message() << ' ' << to_string(total.report.device) << ' '
              << total.array.values<double>()[0];
    std::filesystem::remove_all(box / "");
    std::exit(0);
  };
  EXPECT_EXIT(misbehave(), ::testing::ExitedWithCode(0), "kernel_fault kernel 'stray'.*illegal address.* cpu 3");
}

}  // namespace
}  // namespace certa::testing
