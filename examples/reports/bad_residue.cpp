// A Lucas-Lehmer test that goes wrong on the way. A transform that is too short stands in for a faulty card: its
// round-off spoils the residue.
#include <certa/error.hpp>
#include <certa/mersenne.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  certa::Context context(certa::Device::parse(argc > 1 ? argv[1] : "auto"));
  const certa::MersenneResult result = certa::test_mersenne(
      context, 23209, {.test = certa::MersenneTest::ll, .fft_length = 1024, .on_notice = [](const std::string& text) {
                         std::cout << text << '\n';
                       }});
  std::cout << "M23209 is " << (result.status.is_prime == true ? "prime" : "composite") << " after "
            << result.status.faults.total() << " faults, check " << name(result.report.outcome) << '\n';
} catch (const certa::Error& error) {
  std::cerr << error.what() << '\n';
  return certa::exit_status(error.code());
}
