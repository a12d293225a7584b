// It relies on the layout in which NVIDIA's compiler prints PTX: one instruction on a line, and the braces of a
// function alone at the start of theirs.
//
// Each function keeps the countdown in a register, and passes it through the module's variable at calls and returns.
#include "faults/campaign/ptx_patch.hpp"

#include <fmt/core.h>

#include <set>

namespace certa::testing::faults {
namespace {

constexpr std::string_view prologue = R"(
  .reg .b32 %countdown, %single_bits, %own_thread, %fault_word;
  .reg .b64 %double_bits;
  .reg .pred %is_chosen, %is_wrong;
  mov.u32 %own_thread, %ctaid.x;
  mov.u32 %fault_word, %ntid.x;
  mov.u32 %countdown, %tid.x;
  mad.lo.u32 %own_thread, %own_thread, %fault_word, %countdown;
  ld.global.u32 %fault_word, [certa_fault];
  setp.eq.u32 %is_chosen, %own_thread, %fault_word;
  mov.u32 %countdown, 0;
  ld.global.u64 %double_bits, [certa_fault+8];
  ld.global.u32 %single_bits, [certa_fault+16];
)";
constexpr const char* load_countdown = "@%is_chosen ld.global.u32 %countdown, [certa_fault+4];\n";
constexpr const char* store_countdown = "@%is_chosen st.global.u32 [certa_fault+4], %countdown;\n";

/// What to put after a line. It is empty unless the line is a floating-point instruction.
std::string patch_after(std::string_view line) {
  static const std::set<std::string_view> arithmetic{"add",  "sub",   "mul", "fma", "mad", "div", "rcp",
                                                     "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "mma"};
  constexpr std::string_view blanks = " \t";
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  const std::string_view instruction = line.substr(0, line.find_first_of(blanks));
  const bool is_double = instruction.ends_with(".f64");
  if (!arithmetic.contains(instruction.substr(0, instruction.find('.'))) ||
      !(is_double || instruction.ends_with(".f32")) || line.find(';') == std::string_view::npos) {
    return "";
  }
  const std::size_t first = line.find_first_not_of(" \t{", instruction.size());
  return fmt::format(
      "sub.s32 %countdown, %countdown, 1; setp.eq.s32 %is_wrong, %countdown, 0; @%is_wrong xor.b{0} {1}, {1}, "
      "%{2}_bits;\n",
      is_double ? 64 : 32, line.substr(first, line.find(',') - first), is_double ? "double" : "single");
}

/// `body` is what lies between a function's braces.
std::string patch_body(std::string_view body) {
  std::string patched = std::string(prologue).append(load_countdown);
  while (!body.empty()) {
    const std::string_view line = body.substr(0, body.find('\n') + 1);
    body.remove_prefix(line.size());
    if (line == "\tret;\n" || line.starts_with("\t{ // callseq")) {
      patched += store_countdown;
    }
    patched.append(line).append(line.starts_with("\t} // callseq") ? load_countdown : patch_after(line));
  }
  return patched;
}

}  // namespace

std::string patch_kernel(std::string_view module, std::string_view kernel) {
  constexpr std::string_view end_of_header = ".address_size 64\n";
  const std::string wanted = fmt::format(".entry {}(", kernel);
  std::string patched(module.substr(0, module.find(end_of_header) + end_of_header.size()));
  module.remove_prefix(patched.size());
  patched += fmt::format(".global .align 8 .b8 {}[{}];\n", PtxFault::symbol, sizeof(PtxFault));

  bool may_compute = false;
  for (std::size_t open = module.find("\n{\n"); open != std::string_view::npos; open = module.find("\n{\n")) {
    // The declarations of variables and other functions come before the function's own head.
    const std::string_view head = module.substr(0, open + 3);
    const std::size_t close = module.find("\n}\n", open) + 1;
    const std::size_t entry = head.find(".visible .entry ");
    if (entry == std::string_view::npos || head.find(wanted) != std::string_view::npos) {
      const std::string body = patch_body(module.substr(head.size(), close - head.size()));
      may_compute |= entry != std::string_view::npos &&
                     (body.find("@%is_wrong") != std::string::npos || body.find("callseq") != std::string::npos);
      patched.append(head).append(body).append("}\n");
    } else {
      patched += head.substr(0, entry);
    }
    module.remove_prefix(close + 2);
  }
  return may_compute ? patched.append(module) : "";
}

}  // namespace certa::testing::faults
