// The CPU's row pass and column pass of a squaring modulo 2^p - 1 (arithmetic/passes.hpp). tables.hpp defines groups,
// mirrors and the layout of a register, which holds one residue. arithmetic/carry.hpp has the rounding, the carries and
// the checksum. Highway compiles this file for each instruction set, and one is chosen at run time.
#include "mersenne/cpu/kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mersenne/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "mersenne/cpu/stages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {
namespace {

using namespace mersenne;
constexpr int lanes = Lanes::count;
/// A row adds two terms to each sum of the checksum, and 32 terms add up exactly (see `checksum_modulus`).
constexpr int rows_per_exact_sum = 16;

/// The row pass on one row group, in which the vectors of the rows alternate with those of their mirrors.
class RowPass {
 public:
  /// `prepare_factor` stops after the forward FFT, and leaves the spectrum that `multiply` takes as its factor.
  enum Kind { square, prepare_factor, multiply };

  RowPass(const CpuTables& tables, int group, Vector* data, const Vector* factor, Prefetcher prefetcher)
      : tables_(tables),
        root_(load_vector(&tables.squaring_roots[group * 2 * lanes])),
        data_(data),
        factor_(factor),
        prefetcher_(prefetcher) {}

  /// Runs the FFT's stages from `level` on, and their inverses, on `count` vectors from `first`. It goes depth first,
  /// so that each sub-transform goes forward and back while it is in the cache.
  template <Kind Work>
  void run(int level, int first, int count) {
    const StagePlan::Stage& stage = tables_.rows.stages[level];
    if (stage.span == leaf_radix) {
      combine<Work>(first, count);
      return;
    }
    run_stage<Direction::forward, 2, 4, 8>(stage, data_ + first, count, prefetcher_);
    const int part = count <= cached_vectors ? count : count / stage.radix;
    for (int offset = 0; offset < count; offset += part) {
      run<Work>(level + 1, first + offset, part);
    }
    if (Work != prepare_factor) {
      run_stage<Direction::inverse, 2, 4, 8>(stage, data_ + first, count, prefetcher_);
    }
  }

 private:
  /// The last forward stage, the pointwise product and the first inverse stage, with no store between them.
  template <Kind Work>
  HWY_NOINLINE HWY_FLATTEN void combine(int first, int count) {
    for (int at = first; at < first + count; at += 2 * leaf_radix) {
      Vector z[leaf_radix];
      Vector mirror[leaf_radix];
      CERTA_UNROLL
      for (int i = 0; i < leaf_radix; ++i) {
        z[i] = data_[at + 2 * i];
        mirror[i] = data_[at + 2 * i + 1];
      }
      dft(z);
      dft(mirror);
      if constexpr (Work != prepare_factor) {
        const Vector root = root_ * broadcast(tables_.leaf_roots[at / (2 * leaf_radix)]);
        CERTA_UNROLL
        for (int i = 0; i < leaf_radix; ++i) {
          if constexpr (Work == square) {
            square_spectrum(z[i], mirror[i], rotate<leaf_radix>(root, i));
          } else {
            multiply_spectrum(z[i], mirror[i], factor_[at + 2 * i], factor_[at + 2 * i + 1],
                              rotate<leaf_radix>(root, i));
          }
        }
        inverse_dft(z);
        inverse_dft(mirror);
      }
      CERTA_UNROLL
      for (int i = 0; i < leaf_radix; ++i) {
        data_[at + 2 * i] = z[i];
        data_[at + 2 * i + 1] = mirror[i];
      }
    }
  }

  const CpuTables& tables_;
  Vector root_;
  Vector* data_;
  const Vector* factor_;
  Prefetcher prefetcher_;
};

void run_rows(const CpuTables& tables, int group, double* data, const double* factor, double* scratch) {
  const int count = 2 * tables.width;
  auto* vectors = reinterpret_cast<Vector*>(data + group * tables.group_size());
  const auto* next_group = reinterpret_cast<const char*>(data + (group + 1) * tables.group_size());
  const std::size_t next_group_bytes = group + 1 < tables.row_groups ? count * sizeof(Vector) : 0;
  const Prefetcher prefetcher{.next = next_group, .end = next_group + next_group_bytes};
  if (factor == nullptr) {
    RowPass(tables, group, vectors, nullptr, prefetcher).run<RowPass::square>(0, 0, count);
    return;
  }
  // The factor's register must not change, so a copy of it is transformed.
  std::memcpy(scratch, factor + group * tables.group_size(), count * sizeof(Vector));
  auto* factor_spectrum = reinterpret_cast<Vector*>(scratch);
  RowPass(tables, group, factor_spectrum, nullptr, {}).run<RowPass::prepare_factor>(0, 0, count);
  RowPass(tables, group, vectors, factor_spectrum, prefetcher).run<RowPass::multiply>(0, 0, count);
}

/// Transposes a square tile. Each of the log2(lanes) rounds separates the even lanes from the odd ones.
HWY_INLINE void transpose([[maybe_unused]] Lanes (&tile)[lanes]) {
#if HWY_TARGET != HWY_SCALAR
  CERTA_UNROLL
  for (int round = 1; round < lanes; round *= 2) {
    Lanes separated[lanes];
    CERTA_UNROLL
    for (int i = 0; i < lanes / 2; ++i) {
      separated[i] = hn::ConcatEven(LaneTag(), tile[2 * i + 1].raw, tile[2 * i].raw);
      separated[lanes / 2 + i] = hn::ConcatOdd(LaneTag(), tile[2 * i + 1].raw, tile[2 * i].raw);
    }
    CERTA_UNROLL
    for (int i = 0; i < lanes; ++i) {
      tile[i] = separated[i];
    }
  }
#endif
}

/// The column pass on one column group, which it copies into a buffer that stays in the cache.
class ColumnPass {
 public:
  ColumnPass(ColumnTask& task, int group, double* buffer)
      : task_(task), tables_(*task.tables), group_(group), column_(reinterpret_cast<Vector*>(buffer)) {
    const double* fields = &tables_.column_origins[word_factor_fields * group * lanes];
    origin_ = {.weight = Lanes::load(fields),
               .inverse_weight = Lanes::load(fields + lanes),
               .transform_factor = Lanes::load(fields + 2 * lanes),
               .value_factor = Lanes::load(fields + 3 * lanes),
               .excess = Lanes::load(fields + 4 * lanes)};
    if (group + 1 < task.end_group) {
      constexpr std::int64_t tile_bytes = 2 * lanes * sizeof(Vector);
      prefetcher_ = {.next = reinterpret_cast<const char*>(tile(0) + 2 * lanes),
                     .end = reinterpret_cast<const char*>(task.data + tables_.register_size()),
                     .run = tile_bytes,
                     .gap = tables_.group_size() * static_cast<std::int64_t>(sizeof(double)) - tile_bytes};
    }
  }

  /// Fills the buffer with the group's words, from the digits or by the inverse FFT of the register.
  void fetch_words() {
    if (task_.job.kind == ColumnJob::load) {
      exchange_digits<true>();
    } else {
      exchange_tiles<Direction::inverse>();
      transform<Direction::inverse>(0, column_, tables_.height);
    }
  }

  /// `Split` rounds the words, and moves each carry to the next column of the group. `Absorb` balances the words and
  /// weights them again. `incoming`, if not null, holds the carries into the group's first column. It may be the task's
  /// own `carries`, since each is read before it is replaced.
  template <bool Split, bool Absorb>
  void carry(const double* incoming) {
    if (task_.job.checksum) {
      carry_rows<Split, Absorb, true>(incoming);
    } else {
      carry_rows<Split, Absorb, false>(incoming);
    }
  }

  /// Writes the buffer's words to the digits, or their forward FFT to the register.
  void store_words() {
    if (task_.job.kind == ColumnJob::read) {
      exchange_digits<false>();
    } else {
      transform<Direction::forward>(0, column_, tables_.height);
      exchange_tiles<Direction::forward>();
    }
  }

 private:
  /// Where this column group crosses a row group in the register: a square tile of the rows, interleaved with one of
  /// their mirrors.
  Vector* tile(int row_group) const {
    return reinterpret_cast<Vector*>(task_.data + row_group * tables_.group_size()) + 2 * group_ * lanes;
  }
  double& word(int row, int half, int lane) const {
    return reinterpret_cast<double*>(column_)[(2 * row + half) * lanes + lane];
  }

  template <bool Loads>
  void exchange_digits() const {
    for (std::int64_t row = 0; row < tables_.height; ++row) {
      std::int32_t* digits = task_.digits + 2 * (row * tables_.width + group_ * lanes);
      for (int i = 0; i < 2 * lanes; ++i) {
        double& value = word(static_cast<int>(row), i % 2, i / 2);
        if constexpr (Loads) {
          value = digits[i];
        } else {
          // A fault can leave a word that no integer holds. The checksum then catches the zero.
          digits[i] = std::abs(value) < 0x1p31 ? static_cast<std::int32_t>(value) : 0;
        }
      }
    }
  }

  /// Copies from the buffer to the register (forward) or back. On the way it transposes, conjugates the mirrors, and
  /// applies the four-step twiddle factors.
  template <Direction Way>
  HWY_NOINLINE HWY_FLATTEN void exchange_tiles() const {
    for (int row_group = 0; row_group < tables_.row_groups; ++row_group) {
      const Vector common = load_vector(
          &tables_.roots_by_column_group[(std::size_t{1} * group_ * tables_.row_groups + row_group) * 2 * lanes]);
      const double* by_lane = &tables_.roots_by_lane[row_group * lanes * 2 * lanes];
      Vector roots[lanes];
      CERTA_UNROLL
      for (int i = 0; i < lanes; ++i) {
        roots[i] = i == 0 ? common : common * load_vector(by_lane + i * 2 * lanes);
      }
      CERTA_UNROLL
      for (int side = 0; side < 2; ++side) {
        exchange_tile<Way>(tile(row_group) + side, &tables_.positions[(2 * row_group + side) * lanes], roots,
                           side == 1);
      }
    }
  }

  template <Direction Way>
  HWY_INLINE void exchange_tile(Vector* memory, const int* positions, const Vector* roots, bool mirror) const {
    Lanes re[lanes];
    Lanes im[lanes];
    CERTA_UNROLL
    for (int i = 0; i < lanes; ++i) {
      const Vector z = Way == Direction::forward ? column_[positions[i]] : twiddle<Way>(memory[2 * i], roots[i]);
      re[i] = z.re;
      im[i] = mirror ? -z.im : z.im;
    }
    transpose(re);
    transpose(im);
    CERTA_UNROLL
    for (int i = 0; i < lanes; ++i) {
      if constexpr (Way == Direction::forward) {
        memory[2 * i] = twiddle<Way>(Vector{re[i], im[i]}, roots[i]);
      } else {
        column_[positions[i]] = {re[i], im[i]};
      }
    }
  }

  /// The stages from `level` on of the columns' FFT, depth first.
  template <Direction Way>
  void transform(std::size_t level, Vector* data, int count) {
    const StagePlan::Stage& stage = tables_.columns.stages[level];
    const auto run = [&] { run_stage<Way, 1, 2, 3, 4, 5, 7, 8, 9, 11, 13, 15>(stage, data, count, prefetcher_); };
    if (Way == Direction::forward) {
      run();
    }
    const int part = count <= cached_vectors ? count : count / stage.radix;
    for (int offset = 0; offset < count && level + 1 < tables_.columns.stages.size(); offset += part) {
      transform<Way>(level + 1, data + offset, part);
    }
    if (Way == Direction::inverse) {
      run();
    }
  }

  /// Adds the checksum's sums of all lanes to the task's record, and clears them. Only a fault can make one too large
  /// to convert.
  void add_sums(ChecksumSums<Lanes>& sums, int first_sum) const {
    const ChecksumSums<Lanes> reduced = std::exchange(sums, {}).times(origin_);
    const auto total = [](Lanes values) {
      const double sum = hn::GetLane(hn::SumOfLanes(LaneTag(), values.raw));
      return std::abs(sum) < 0x1p40 ? static_cast<std::int64_t>(sum) : 0;
    };
    task_.record.sums[first_sum] += total(reduced.transform);
    task_.record.sums[first_sum + 1] += total(reduced.value);
  }

  /// Moves each lane up by one; the last comes round to the first.
  static Lanes rotated(Lanes values) {
#if HWY_TARGET == HWY_SCALAR
    return values;
#else
    const hn::RebindToSigned<LaneTag> index_tag;
    const auto from = hn::And(hn::Iota(index_tag, lanes - 1), hn::Set(index_tag, lanes - 1));
    return hn::TableLookupLanes(values.raw, hn::IndicesFromVec(LaneTag(), from));
#endif
  }

  template <bool Split, bool Absorb, bool Checksum>
  HWY_NOINLINE HWY_FLATTEN void carry_rows(const double* incoming) const {
    const ColumnJob job = task_.job;
    const WordFactors<Lanes, Lanes> origin = origin_;
    const WordSizes sizes = tables_.sizes;
    const WordFactors<double, int>* steps =
        (job.kind == ColumnJob::read ? tables_.reading_steps : tables_.steps).data();
    const int height = tables_.height;
    Vector* const column = column_;
    double* const carries = task_.carries;
    const int subtract_lane = job.subtract_from % tables_.width - group_ * lanes;
    const bool subtracts_here = job.subtract_from >= 0 && subtract_lane >= 0 && subtract_lane < lanes;
    const int subtract_row = subtracts_here ? job.subtract_from / tables_.width : -1;
    const LaneMask first_lane{hn::FirstN(LaneTag(), 1)};
    Lanes largest(0.0);
    // A maximum can drop NaN and a sum cannot, so this sum carries any NaN into the result.
    Lanes poison(0.0);
    ChecksumSums<Lanes> before;
    ChecksumSums<Lanes> after;
    for (int row = 0; row < height; ++row) {
      const Word<Lanes, Lanes> low(origin, steps[2 * row], sizes);
      const Word<Lanes, Lanes> high(origin, steps[2 * row + 1], sizes);
      Vector pair = column[row];
      Lanes from_left = incoming != nullptr ? select(first_lane, incoming[row], 0.0) : 0.0;
      if constexpr (Split) {
        Vector error;
        pair = {round_word(pair.re, low, error.re), round_word(pair.im, high, error.im)};
        const Lanes worse = fmax(fabs(error.re), fabs(error.im));
        largest = fmax(largest, worse);
        poison = fma(error.re, error.im, poison);
        if constexpr (Checksum) {
          low.add_to(before, checksum_residue(pair.re));
          high.add_to(before, checksum_residue(pair.im));
        }
        const Lanes moved = rotated(split_carry(pair, low, high));
        carries[row] = hn::GetLane(moved.raw);
        from_left = select(first_lane, from_left, moved);
        if (row == subtract_row) {
          const LaneMask is_subtracted_from{hn::Eq(hn::Iota(LaneTag(), 0), hn::Set(LaneTag(), subtract_lane))};
          from_left = from_left - select(is_subtracted_from, job.amount, 0.0);
        }
      }
      pair.re = pair.re + from_left;
      if constexpr (Absorb) {
        balance(pair, low);
        if constexpr (Checksum) {
          low.add_to(after, pair.re);
          high.add_to(after, pair.im);
        }
        if (job.kind != ColumnJob::read) {
          pair = {pair.re * low.weight(), pair.im * high.weight()};
        }
      }
      column[row] = pair;
      if (Checksum && (row % rows_per_exact_sum == rows_per_exact_sum - 1 || row + 1 == height)) {
        add_sums(before, PassRecord::transform_before);
        add_sums(after, PassRecord::transform_after);
      }
    }
    const double roundoff =
        hn::GetLane(hn::MaxOfLanes(LaneTag(), largest.raw)) + 0 * hn::GetLane(hn::SumOfLanes(LaneTag(), poison.raw));
    const auto bits = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(std::abs(roundoff)) >> 32);
    task_.record.roundoff_bits = std::max(task_.record.roundoff_bits, bits);
  }

  ColumnTask& task_;
  const CpuTables& tables_;
  int group_;
  Vector* column_;
  WordFactors<Lanes, Lanes> origin_;
  Prefetcher prefetcher_;
};

void start_columns(ColumnTask& task) {
  for (int group = task.first_group; group < task.end_group; ++group) {
    const bool is_load = task.job.kind == ColumnJob::load;
    const bool is_held_back = group == task.first_group && !is_load;
    ColumnPass pass(task, group, is_held_back ? task.held_group : task.scratch);
    pass.fetch_words();
    if (is_held_back) {
      pass.carry</*Split=*/true, /*Absorb=*/false>(nullptr);
      continue;
    }
    if (is_load) {
      pass.carry</*Split=*/false, /*Absorb=*/true>(nullptr);
    } else {
      pass.carry</*Split=*/true, /*Absorb=*/true>(task.carries);
    }
    pass.store_words();
  }
}

void finish_columns(ColumnTask& task, const double* incoming) {
  ColumnPass pass(task, task.first_group, task.held_group);
  pass.carry</*Split=*/false, /*Absorb=*/true>(incoming);
  pass.store_words();
}

void list_kernels(CpuKernels& kernels) {
  kernels = {.lanes = lanes, .run_rows = run_rows, .start_columns = start_columns, .finish_columns = finish_columns};
}

}  // namespace

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(list_kernels);

mersenne::CpuKernels mersenne::cpu_kernels() {
  CpuKernels kernels{};
  HWY_DYNAMIC_DISPATCH(list_kernels)(kernels);
  return kernels;
}

}  // namespace certa
#endif
