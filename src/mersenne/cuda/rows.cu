// The GPU's row pass (arithmetic/passes.hpp): forward FFT, pointwise square or product, and inverse FFT, in one kernel.
// A block takes a row and its mirror, which have the same twiddle factors and line up element by element. arguments.hpp
// defines mirrors, sides and the layout in memory, and shapes.hpp the outer and inner stages, parts and thread groups.
// A root is a twiddle factor.
#include "cuda/warp.cuh"
#include "mersenne/cuda/block_fft.cuh"

namespace certa::mersenne {
namespace {

template <int Index>
struct RowSource {
  CERTA_INLINE static constexpr BlockShape shape() { return row_shape(Index); }
};

template <int Index>
class RowPass {
  using Fft = BlockFft<RowSource<Index>>;
  static constexpr int outer_radix = Fft::outer_radix;
  static constexpr int part_length = Fft::part_length;
  static constexpr int last_radix = Fft::last_radix;
  static constexpr int width = outer_radix * part_length;

 public:
  __device__ explicit RowPass(const RowArguments& arguments)
      : arguments_(arguments),
        four_step_roots_(arguments.four_step_roots + blockIdx.x * four_step_roots_per_row(Fft::shape())) {}

  __device__ void run() const {
    Fft::copy_roots_async(Fft::inner_roots(), arguments_.roots + width, Fft::shape().inner_roots());
    Fft::copy_roots_async(row_roots(), four_step_roots_ + part_length, outer_radix + 1);
    load_and_start_fft();
    const ComplexDouble last_stage_root =
        load_root(arguments_.roots + width + Fft::shape().inner_roots() + threadIdx.x);
    __syncthreads();
    prefetch();
    Fft::forward_inner_stages();
    if (Fft::is_inner_thread()) {
      combine(row_roots()[outer_radix] * last_stage_root);
    }
    if (arguments_.kind != RowArguments::prepare_factor) {
      Fft::inverse_inner_stages();
      finish_fft_and_store();
    }
  }

 private:
  static_assert(Fft::values_per_thread == 2 * last_radix, "a thread holds one last-stage butterfly of each side");

  /// The four-step roots of this row that all its threads share, in shared memory.
  __device__ static ComplexDouble* row_roots() { return Fft::inner_roots() + Fft::shape().inner_roots(); }
  __device__ static std::size_t start() { return std::size_t{blockIdx.x} * 2 * width; }
  /// Threads that have no outer butterfly repeat another's, so that they load only valid roots.
  __device__ static typename Fft::ButterflyIndex outer_butterfly() {
    return Fft::butterfly_at(threadIdx.x % Fft::shape().outer_threads());
  }

  /// The index in global memory of the first point of this thread's outer butterfly. Row and mirror alternate there in
  /// runs, whose length is a power of two.
  __device__ std::size_t first_element() const {
    const auto [column, side, butterfly] = outer_butterfly();
    const int within_run = butterfly & (arguments_.run_length - 1);
    return start() + 2 * butterfly - within_run + side * arguments_.run_length;
  }

  __device__ void prefetch() const {
    if (threadIdx.x == 0 && arguments_.prefetch_distance > 0 && blockIdx.x + arguments_.prefetch_distance < gridDim.x) {
      const ComplexDouble* later = arguments_.from + start() + arguments_.prefetch_distance * 2 * width;
      certa::detail::prefetch_range<2 * width * sizeof(ComplexDouble)>(later);
    }
  }

  /// Loads the two rows, applies the four-step twiddle factors, and runs the outer stage into shared memory.
  __device__ void load_and_start_fft() const {
    const auto [column, side, butterfly] = outer_butterfly();
    const OuterRoots<outer_radix - 1> roots(arguments_.roots + butterfly, part_length);
    const ComplexDouble common = load_root(four_step_roots_ + butterfly);
    await_previous_kernel();
    ComplexDouble v[outer_radix];
    CERTA_UNROLL
    for (int i = 0; i < outer_radix && Fft::is_outer_thread(); ++i) {
      v[i] = load_data(arguments_.from + first_element() + i * 2 * part_length);
    }
    Fft::await_roots();
    if (Fft::is_outer_thread()) {
      CERTA_UNROLL
      for (int i = 1; i < outer_radix; ++i) {
        v[i] = v[i] * row_roots()[i];
      }
      dft(v);
      CERTA_UNROLL
      for (int k = 0; k < outer_radix; ++k) {
        *Fft::at(2 * k + side, butterfly) = v[k] * roots.power(k, common);
      }
    }
  }

  /// Undoes the outer stage and the four-step twiddle factors, and stores the two rows.
  __device__ void finish_fft_and_store() const {
    const auto [column, side, butterfly] = outer_butterfly();
    const OuterRoots<outer_radix - 1> roots(arguments_.roots + butterfly, part_length);
    const ComplexDouble common = load_root(four_step_roots_ + butterfly);
    __syncthreads();
    if (Fft::is_outer_thread()) {
      ComplexDouble v[outer_radix];
      CERTA_UNROLL
      for (int k = 0; k < outer_radix; ++k) {
        v[k] = *Fft::at(2 * k + side, butterfly) * conj(roots.power(k, common));
      }
      inverse_dft(v);
      CERTA_UNROLL
      for (int i = 0; i < outer_radix; ++i) {
        store_data(arguments_.to + first_element() + i * 2 * part_length, i == 0 ? v[i] : v[i] * conj(row_roots()[i]));
      }
    }
  }

  /// The last forward stage, the product, and the first inverse stage, all in registers.
  __device__ void combine(ComplexDouble root) const {
    ComplexDouble* const z_at = Fft::at(2 * Fft::group(), Fft::rank_in_group() * last_radix);
    ComplexDouble* const mirror_at = Fft::at(2 * Fft::group() + 1, Fft::rank_in_group() * last_radix);
    ComplexDouble z[last_radix];
    ComplexDouble mirror[last_radix];
    Fft::template load<1>(z, z_at);
    Fft::template load<1>(mirror, mirror_at);
    dft(z);
    dft(mirror);
    if (arguments_.kind == RowArguments::square) {
      CERTA_UNROLL
      for (int i = 0; i < last_radix; ++i) {
        square_spectrum(z[i], mirror[i], rotate<last_radix>(root, i));
      }
    } else {
      CERTA_UNROLL
      for (int i = 0; i < last_radix; ++i) {
        ComplexDouble* factor = arguments_.factor + start() + i * (width / last_radix) + threadIdx.x;
        if (arguments_.kind == RowArguments::prepare_factor) {
          store_data(factor, z[i]);
          store_data(factor + width, mirror[i]);
        } else {
          multiply_spectrum(z[i], mirror[i], load_data(factor), load_data(factor + width), rotate<last_radix>(root, i));
        }
      }
    }
    inverse_dft(z);
    Fft::template store<1>(z, z_at);
    inverse_dft(mirror);
    Fft::template store<1>(mirror, mirror_at);
  }

  const RowArguments& arguments_;
  const ComplexDouble* four_step_roots_;
};

/// The middle stage: one stage of the rows' FFT, which cuts each long row into `Radix` short ones, or its inverse.
template <int Radix>
__device__ void run_middle(const MiddleArguments& arguments) {
  await_previous_kernel();
  const auto index = static_cast<unsigned>(cuda::thread_index());
  const unsigned row = index / arguments.stride;
  const std::size_t start = std::size_t{row} * Radix * arguments.stride + index % arguments.stride;

  ComplexDouble v[Radix];
  CERTA_UNROLL
  for (int i = 0; i < Radix; ++i) {
    v[i] = load_data(arguments.from + start + i * arguments.stride);
  }
  if (arguments.inverse) {
    inverse_dft(v);
  }
  CERTA_UNROLL
  for (int i = 1; i < Radix; ++i) {
    const ComplexDouble root = load_root(arguments.roots + row * Radix + i);
    v[i] = v[i] * (arguments.inverse ? conj(root) : root);
  }
  if (!arguments.inverse) {
    dft(v);
  }
  CERTA_UNROLL
  for (int i = 0; i < Radix; ++i) {
    store_data(arguments.to + start + i * arguments.stride, v[i]);
  }
}

template <int Index>
__device__ __forceinline__ void run_rows(const RowArguments& arguments) {
  RowPass<Index>(arguments).run();
}

}  // namespace
}  // namespace certa::mersenne

#include "mersenne/cuda/kernel_list.hpp"
