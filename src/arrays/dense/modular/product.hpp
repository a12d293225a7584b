// Matrix products by the Chinese remainder theorem, on int8 tensor cores (Ozaki, Uchino and Imamura 2025).
//
// Each row of A and each column of B is scaled by a power of two and rounded to integers (factor.hpp). The integer
// matrices are multiplied exactly, modulo several numbers up to 256, and the residues are combined (moduli.hpp). A
// guard keeps the error of each entry within sqrt(k) u (|A| |B|), or refuses the operands (guard.hpp). The check is
// exact (join.hpp).
#pragma once

#include <optional>

#include "arrays/dense/check/check.hpp"
#include "arrays/dense/compute/problem.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::dense::modular {

/// When a problem is tried as a modular product. Tests ask for it even where it is slower.
enum class Use { if_faster, whenever_accurate, never };

/// Whether each of the problem's products, which need not be on the queue's device yet, should be tried in this way.
bool is_preferred(const runtime::Queue& queue, const Problem& problem, Use use);

/// Calls the function that it is given, which writes a tile's result.
using WriteResult = std::function<void(const std::function<void()>&)>;

/// Computes and checks one product on the queue's device. It returns nothing, and has written nothing, if the guard
/// refuses the operands or memory is short.
std::optional<runtime::CheckResult> try_product(const runtime::Queue& queue, const Problem& tile,
                                                const WriteResult& write_result, const ProductChecksums& checksums);

}  // namespace certa::arrays::dense::modular
