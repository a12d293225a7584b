#include <sys/wait.h>
#include <unistd.h>

#include "cuda/build.hpp"
#include "cuda/driver.hpp"
#include "platform/library_search.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

/// Puts the stand-in driver first on the library path.
class StandIn : public ::testing::Test {
 protected:
  void SetUp() override { std::filesystem::copy_file(fixture("stand_in_driver.so"), box / "libcuda.so.1"); }

  Ran run(const std::string& faults, const std::string& command) const {
    return box.run("export LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH STAND_IN=' " + faults + "'; " + command);
  }

  Sandbox box;
};

struct Situation {
  std::string faults;
  std::string code;
  std::string words;
  bool needs_gpu_code = false;
};

class Situations : public StandIn, public ::testing::WithParamInterface<Situation> {};

INSTANTIATE_TEST_SUITE_P(, Situations,
                         ::testing::ValuesIn(std::vector<Situation>{
                             {"version=0 cuInit=34", "stub_driver", "files/libcuda.so.1 is the toolkit's stub"},
                             {"version=11040", "driver_too_old", "supports CUDA 11.4"},
                             {"cuInit=803", "driver_mismatch", "Reboot"},
                             {"cuInit=804", "forward_compatibility", "cuda-compat"},
                             {"cuInit=100", "no_device", "CUDA_VISIBLE_DEVICES='0,-1'"},
                             {"count=0", "no_device", "shows no GPU"},
                             {"cuInit=802", "device_not_ready", "fabricmanager"},
                             {"cuInit=3", "device_not_ready", "could not initialise"},
                             {"cuInit=304", "device_not_ready", "operating system refused"},
                             {"cuInit=805", "device_not_ready", "nvidia-cuda-mps-control"},
                             {"cuInit=806", "device_not_ready", "(MPS) broke off"},
                             {"cuInit=807", "device_not_ready", "(MPS) is not ready"},
                             {"cuInit=999", "cuda_error", "nvidia_uvm"},
                             {"cuInit=hang", "driver_hung", "no answer"},
                             {"cuInit=crash", "driver_crashed", "Segmentation fault"},
                             {"cuInit=leave", "driver_crashed", "exit status 0"},
                             {"capability=11 version=6050", "gpu_too_old", "capability 1.1"},
                             {"capability=21 version=9010", "gpu_too_old", "capability 2.1"},
                             {"capability=37 version=11040", "gpu_too_old", "capability 3.7"},
                             {"cuModuleLoadData=36", "driver_too_old", "lacks this one call", true},
                             {"cuDevicePrimaryCtxRetain=101", "invalid_device", "no GPU of that number", true},
                             {"cuDevicePrimaryCtxRetain=46", "device_busy", "compute mode", true},
                             {"cuDevicePrimaryCtxRetain=46 compute_mode=3", "device_busy", "exclusive", true},
                             {"cuDevicePrimaryCtxRetain=999 compute_mode=2", "device_busy", "prohibited", true},
                             {"cuDevicePrimaryCtxRetain=808", "device_busy", "as many clients", true},
                             {"cuDevicePrimaryCtxRetain=809", "device_busy", "MAX_CONNECTIONS", true},
                             {"cuStreamSynchronize=810", "device_lost", "(MPS) ended", true},
                             {"cuStreamSynchronize=709", "device_lost", "cudaDeviceReset", true},
                             {"cuStreamSynchronize=201", "device_lost", "cudaDeviceReset", true},
                             {"cuModuleLoadData=209 capability=86", "no_kernel_image", "ARCHITECTURES=86", true},
                             {"cuLaunchKernel=98", "no_kernel_image", "has code for sm_", true},
                             {"cuModuleLoadData=222", "ptx_unusable", "newer than the driver", true},
                             {"cuModuleLoadData=218", "ptx_unusable", "could not compile", true},
                             {"cuModuleLoadData=221", "ptx_unusable", "library is missing", true},
                             {"cuModuleLoadData=223", "ptx_unusable", "CUDA_DISABLE_PTX_JIT", true},
                             {"cuStreamSynchronize=702", "watchdog_timeout", "watchdog", true},
                             {"cuStreamSynchronize=214", "hardware_fault", "ECC", true},
                             {"cuStreamSynchronize=220", "hardware_fault", "NVLink", true},
                             {"cuStreamSynchronize=700", "kernel_fault", "illegal address", true},
                             {"cuStreamSynchronize=hang", "driver_hung", "probe of cuda:0", true},
                             {"cuLaunchKernel=9", "bad_launch", "still works", true},
                             {"cuLaunchKernel=701", "bad_launch", "registers", true},
                             {"cuMemAlloc_v2=2", "out_of_memory", "8192 bytes are needed, and 12345 are free", true},
                             {"cuLaunchKernel=4", "process_exiting", "exiting", true},
                             {"idle=1", "wrong_answer", "reported success but computed 0", true},
                         }),
                         [](const auto& instance) {
                           return std::to_string(instance.index) + "_" + instance.param.code;
                         });

TEST_P(Situations, GetTheirOwnCauseAndRemedy) {
  const Situation& situation = GetParam();
  if (situation.needs_gpu_code && !cuda::built_with_cuda) {
    GTEST_SKIP() << "built without CUDA";
  }
  const std::string setup = std::string("export CUDA_VISIBLE_DEVICES=0,-1 CERTA_DRIVER_TIMEOUT=") +
                            (situation.code == "driver_hung" ? "1; " : "20; ");
  const std::string price = "certa price --json '" + fixture("asians.csv").string() + "' -o prices.csv";
  for (const std::string& command : {std::string("certa doctor --json"), price}) {
    const Ran named = run(situation.faults, setup + command + " --device cuda");
    EXPECT_EQ(named.status, 3) << command;
    EXPECT_EQ(named.json("/error/code"), situation.code) << command;
    EXPECT_THAT(named.json("/error/message") + named.json("/error/remedy"), HasSubstr(situation.words)) << command;
    EXPECT_FALSE(std::filesystem::exists(box / "prices.csv"));

    const Ran automatic = run(situation.faults, setup + command);
    EXPECT_EQ(automatic.status, 0) << automatic.err;
    EXPECT_EQ(automatic.json("/device"), "cpu");
  }
}

TEST_F(StandIn, AMaxwellCardWorksIfTheBuildIsOfCuda12) {
  const Ran ran = run("capability=50", "certa doctor --json --device cuda");
  EXPECT_EQ(ran.json("/error/code") == "gpu_too_old", cuda::toolkit_version >= 13000);
  if (cuda::toolkit_version >= 13000) {
    EXPECT_THAT(ran.json("/error/remedy"), HasSubstr("build it with CUDA 12.9"));
  }
}

TEST_F(StandIn, AnOldCardOrDriverGetsTheLibrariesOfCuda12) {
  // This file reports the version 11.4, so its message shows which library was wanted.
  for (const char* const file : {"libcublas.so.12", "libcublas.so.13"}) {
    std::filesystem::copy_file(fixture("stand_in_vendor.so"), box / file);
  }
  for (const auto& [faults, wanted] : {std::pair("capability=61", "12"),
                                       {"version=12040", "12"},
                                       {"count=2 later_capability=70", "12"},
                                       {"capability=75", "13"}}) {
    EXPECT_THAT(run(faults, "CERTA_LIBRARY_PATH=$PWD certa doctor --device cpu").out,
                HasSubstr(std::string("it reports 11.4, but ") + wanted + " is needed"))
        << faults;
  }
}

TEST_F(StandIn, AGpuThatDoesNotExistIsNamed) {
  const Ran ran = run("", "certa doctor --json --device cuda:3");
  EXPECT_EQ(ran.json("/error/code"), "invalid_device");
  EXPECT_THAT(ran.err, HasSubstr("there is no cuda:3: the driver shows 1 GPU"));
}

TEST_F(StandIn, PassingTheDeviceProbeDoesNotMakeACapabilityUsable) {
  const Ran ran = run("", "certa doctor --json --device cuda");
  EXPECT_EQ(ran.status, cuda::built_with_cuda ? 4 : 3);
  EXPECT_EQ(ran.json("/error/code"), cuda::built_with_cuda ? "check_failed" : "built_without_cuda");
}

TEST_F(StandIn, AMersenneTestOnAGpuThatComputesNothingFailsOrMovesToTheCpu) {
  if (!cuda::built_with_cuda) {
    GTEST_SKIP() << "built without CUDA";
  }
  for (const std::string test : {"ll", "prp"}) {
    const std::string command = "certa mersenne 11213 --json --test " + test;
    const Ran named = run("", command + " --device cuda");
    EXPECT_EQ(named.status, 4);
    EXPECT_THAT(named.out, Not(HasSubstr("\"status\"")));
    const Ran automatic = run("", command);
    EXPECT_EQ(automatic.json("/status"), "P");
    EXPECT_EQ(automatic.json("/device"), "cpu");
    EXPECT_THAT(automatic.err, HasSubstr("moves to cpu"));
  }
}

TEST_F(StandIn, DevicesListsAGpuThatIsTooOldToUse) {
  const Ran ran = run("capability=35 version=11040", "certa devices --json");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json("/devices/0/device"), "cpu");
  EXPECT_EQ(ran.json("/devices/1/name"), "Stand-in GPU");
  EXPECT_EQ(ran.json("/devices/1/cores"), "2496");  // A Tesla K20.
  EXPECT_EQ(ran.json("/devices/1/driver_version"), "11.4");
  EXPECT_EQ(run("cuInit=crash", "certa devices --json").json("/cuda_problem/code"), "driver_crashed");
}

TEST(Libraries, AreToldApartWhenMissingOldOr32Bit) {
  const Sandbox box;
  // The real libraries of this machine must not answer, so the names are made up.
  const auto problem = [&] {
    return error_of([&] { platform::load_library({"Demo", "libcertademo.so.13", "Install it.", {box / ""}}); });
  };
  EXPECT_EQ(problem().code(), ErrorCode::library_missing);
  EXPECT_THAT(problem().message(), HasSubstr("searched " + (box / "").string()));

  box.write("libcertademo.so.12", "");
  EXPECT_EQ(problem().code(), ErrorCode::library_wrong_version);
  EXPECT_THAT(problem().message(), HasSubstr("libcertademo.so.12, but libcertademo.so.13 is needed"));

  std::string image = read_file(fixture("stand_in_vendor.so"));
  image[4] = 1;  // ELFCLASS32
  box.write("libcertademo.so.13", image);
  EXPECT_EQ(problem().code(), ErrorCode::library_wrong_bitness);
}

TEST(Libraries, AreAskedForTheirOwnVersion) {
  const Sandbox box;
  std::filesystem::copy_file(fixture("stand_in_vendor.so"), box / "libcublas.so.13");
  const Ran ran = box.run("CERTA_LIBRARY_PATH=$PWD certa doctor --device cpu");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.out, HasSubstr("it reports 11.4, but 13 is needed"));
  EXPECT_THAT(ran.out, Not(HasSubstr("cuSPARSE")));
}

using Doctor = OnEachDevice;
CERTA_ON_EACH_DEVICE(Doctor);

TEST_P(Doctor, FindsAWorkingDeviceUsable) {
  EXPECT_FALSE(doctor(GetParam()).problem);
  const Ran ran = Sandbox().run("certa doctor --json --device " + to_string(GetParam()));
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_THAT(ran.out, ::testing::ContainsRegex(to_string(GetParam()) + " +price +usable"));
}

/// Runs `body` in a fresh process whose driver is the stand-in.
void in_fresh_process(const std::function<void()>& body) {
  const auto child = [&] {
    {
      const Sandbox box;
      std::filesystem::copy_file(fixture("stand_in_driver.so"), box / "libcuda.so.1");
      setenv("LD_LIBRARY_PATH", (box / "").c_str(), 1);
      body();
    }
    const ::testing::TestResult& result = *::testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) {
      std::cerr << result.GetTestPartResult(i);
    }
    _exit(result.Failed() ? 1 : 0);
  };
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), "");
}

class FailingGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::built_with_cuda) {
      GTEST_SKIP() << "built without CUDA";
    }
  }

  const Option option{Contract::european, OptionType::call, 42, 40, 0.5, 0.1, 0, 0.2};
};

TEST_F(FailingGpu, LaterCallsNameTheFirstStickyFault) {
  in_fresh_process([&] {
    Context named(Device::cuda());
    Context automatic;
    setenv("STAND_IN", " cuStreamSynchronize=700", 1);
    EXPECT_EQ(error_of([&] { Array::empty(named, DType::uint8, {1}); }).code(), ErrorCode::kernel_fault);
    unsetenv("STAND_IN");
    const Error later = error_of([&] { price(named, option); });
    EXPECT_EQ(later.code(), ErrorCode::device_lost);
    EXPECT_THAT(later.message(), HasSubstr("allocating an array on cuda:0: a kernel read or wrote an illegal address"));
    EXPECT_EQ(price(automatic, option).report.device, Device::cpu());
    EXPECT_THAT(Context().device_reason(), HasSubstr("illegal address"));
  });
}

TEST_F(FailingGpu, AKernelThatNeverRunsIsAnErrorOrMovesToTheCpu) {
  in_fresh_process([&] {
    Context named({.device = Device::cuda(), .check = Check::off});
    EXPECT_THAT(error_of([&] { price(named, option); }).message(), HasSubstr("price on cuda:0: a kernel did not run"));
    Context automatic;
    const Price moved = price(automatic, option);
    EXPECT_NEAR(moved.value, 4.75942239287153, 1e-11);
    EXPECT_EQ(moved.report.retries, 2);
    EXPECT_THAT(moved.report.device_reason, HasSubstr("the GPU failed"));
  });
}

TEST_F(FailingGpu, ZerosWithNoErrorAreCaughtByTheSample) {
  in_fresh_process([&] {
    setenv("STAND_IN", " prices_are_zero=1", 1);
    Context named(Device::cuda());
    EXPECT_THAT(error_of([&] { price(named, option); }).message(), HasSubstr("a sample compared with the CPU' failed"));
  });
}

TEST_F(FailingGpu, AutoPassesOverAGpuThatFailsItsProbe) {
  in_fresh_process([] {
    setenv("STAND_IN", " count=2 capability=37", 1);
    EXPECT_EQ(Context().device(), Device::cuda(1));
  });
}

TEST_F(FailingGpu, StrictCatchesACorruptedTransferEitherWay) {
  in_fresh_process([] {
    Context strict({.device = Device::cuda(), .check = Check::strict});
    const Array host = Array::from(std::vector<std::uint8_t>(77));
    const Array resident = host.to_device(strict);
    setenv("STAND_IN", " spoil_copies_of=77", 1);
    EXPECT_THAT(error_of([&] { host.to_device(strict); }).message(), HasSubstr("on their way to cuda:0"));
    EXPECT_THAT(error_of([&] { resident.to_host(strict); }).message(), HasSubstr("on their way from cuda:0"));
  });
}

int stand_in_count(const char* what) { return platform::call_symbol<int>(cuda::find_entry(what)); }

TEST_F(FailingGpu, ListingDevicesKeepsNoContext) {
  in_fresh_process([] {
    const auto free_memory = [] {
      const std::vector<Property> properties = devices().devices.at(2).properties;
      return std::ranges::find(properties, "free_memory", &Property::name)->value;
    };
    setenv("STAND_IN", " count=2", 1);
    EXPECT_EQ(std::get<std::int64_t>(free_memory()), 12345);
    EXPECT_EQ(stand_in_count("stand_in_retained_contexts"), 0);
    // An exclusive GPU is not taken even for a moment.
    setenv("STAND_IN", " count=2 compute_mode=3 cuDevicePrimaryCtxRetain=crash", 1);
    EXPECT_EQ(std::get<std::string>(free_memory()), "unknown (device_busy)");
  });
}

TEST_F(FailingGpu, ResultsAndContextsMayOutliveABorrowedStream) {
  in_fresh_process([] {
    setenv("STAND_IN", " pools=1", 1);
    int callers_stream = 0;
    std::optional<Context> context(ContextOptions{.device = Device::cuda(), .stream = &callers_stream});
    std::vector<Array> results(2);
    for (int i = 0; i < 10; ++i) {
      results[i % 2] = Array::empty(*context, DType::float64, {100});
    }
    // Dropped results are freed by the next call, and so do not pile up.
    EXPECT_EQ(stand_in_count("stand_in_pool_blocks"), 3);

    setenv("STAND_IN", " pools=1 callers_stream_is_destroyed=1", 1);
    results.pop_back();
    context.reset();
    results.pop_back();
    EXPECT_EQ(stand_in_count("stand_in_pool_blocks"), 0);
  });
}

TEST_F(FailingGpu, ABadStreamIsNamedAndTheGpuStaysUsable) {
  in_fresh_process([] {
    Context context(Device::cuda());
    setenv("STAND_IN", " cuStreamSynchronize=400", 1);
    const Error error = error_of([&] { Array::empty(context, DType::uint8, {1}); });
    EXPECT_EQ(error.code(), ErrorCode::invalid_handle);
    EXPECT_THAT(error.remedy(), HasSubstr("keep that stream alive"));
    unsetenv("STAND_IN");
    EXPECT_EQ(Array::empty(context, DType::uint8, {1}).device(), Device::cuda());
  });
}

TEST_F(FailingGpu, AResetContextIsSeenBeforeAnyDeadHandleIsUsed) {
  in_fresh_process([&] {
    Context context(Device::cuda());
    setenv("STAND_IN", " context_id=2 cuStreamSynchronize=crash cuLaunchKernel=crash cuMemAlloc_v2=crash", 1);
    const Error error = error_of([&] { price(context, option); });
    EXPECT_EQ(error.code(), ErrorCode::device_lost);
    EXPECT_THAT(error.message(), HasSubstr("reset or destroyed"));
  });
}

TEST_F(FailingGpu, AChildIsToldToSpawnWhenAnotherLibraryStartedCudaInItsParent) {
  in_fresh_process([] {
    ASSERT_NE(
        platform::open_library(platform::folders_in("LD_LIBRARY_PATH").front() / platform::library_names.driver).handle,
        nullptr);
    setenv("STAND_IN", " cuInit=3", 1);
    if (fork() == 0) {
      _exit(error_of([] { const Context context(Device::cuda()); }).code() == ErrorCode::forked_process ? 0 : 1);
    }
    int status = -1;
    wait(&status);
    EXPECT_EQ(status, 0);
  });
}

TEST_F(FailingGpu, AForkedChildIsToldToSpawn) {
  in_fresh_process([&] {
    Context context(Device::cuda());
    if (fork() == 0) {
      _exit(error_of([&] { price(context, option); }).code() == ErrorCode::forked_process ? 0 : 1);
    }
    int status = -1;
    wait(&status);
    EXPECT_EQ(status, 0);
  });
}

}  // namespace
}  // namespace certa::testing
