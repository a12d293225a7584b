// The pass along the rows: forward, square or multiply, inverse. A block takes a row and its conjugated
// mirror, which take the same roots and line up element by element.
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
  static constexpr int outer = Fft::outer;
  static constexpr int part = Fft::part;
  static constexpr int last = Fft::last;
  static constexpr int width = outer * part;

 public:
  __device__ explicit RowPass(const RowArguments& arguments)
      : arguments_(arguments),

        joining_(arguments.joining_roots + blockIdx.x * joining_roots_per_row(Fft::shape())) {}

  __device__ void run() const {
    Fft::stage_roots(Fft::inner_roots(), arguments_.roots + width, Fft::shape().inner_roots());
    Fft::stage_roots(own_roots(), joining_ + part, outer + 1);
    enter();
    const Value leaf_root = load_root(arguments_.roots + width + Fft::shape().inner_roots() + threadIdx.x);
    __syncthreads();
    prefetch();
    Fft::forward_between();
    if (Fft::is_inner_thread()) {
      combine(own_roots()[outer] * leaf_root);
    }
    if (arguments_.kind != RowArguments::prepare_factor) {
      Fft::inverse_between();
      leave();
    }
  }

 private:
  static_assert(Fft::points == 2 * last, "a thread holds one last-stage butterfly of each side");

  __device__ static Value* own_roots() { return Fft::inner_roots() + Fft::shape().inner_roots(); }
  __device__ static std::size_t start() { return std::size_t{blockIdx.x} * 2 * width; }
  /// Threads past the outer stage's repeat its seats, so that they load only valid roots.
  __device__ static typename Fft::Seat outer_seat() { return Fft::seat(threadIdx.x % Fft::shape().outer_threads()); }

  __device__ std::size_t first_element() const {
    const auto [column, side, butterfly] = outer_seat();
    const int within_run = butterfly & (arguments_.run - 1);
    return start() + 2 * butterfly - within_run + side * arguments_.run;
  }

  __device__ void prefetch() const {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x == 0 && arguments_.ahead > 0 && blockIdx.x + arguments_.ahead < gridDim.x) {
      const Value* later = arguments_.from + start() + arguments_.ahead * 2 * width;
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(later), "n"(2 * width * sizeof(Value)));
    }
#endif
  }

  __device__ void enter() const {
    const auto [column, side, butterfly] = outer_seat();
    const OuterRoots<outer - 1> roots(arguments_.roots + butterfly, part);
    const Value common = load_root(joining_ + butterfly);
    await_previous_kernel();
    Value v[outer];
    CERTA_UNROLL
    for (int i = 0; i < outer && Fft::is_outer_thread(); ++i) {
      v[i] = load_data(arguments_.from + first_element() + i * 2 * part);
    }
    Fft::await_roots();
    if (Fft::is_outer_thread()) {
      CERTA_UNROLL
      for (int i = 1; i < outer; ++i) {
        v[i] = v[i] * own_roots()[i];
      }
      dft(v);
      CERTA_UNROLL
      for (int k = 0; k < outer; ++k) {
        *Fft::at(2 * k + side, butterfly) = v[k] * roots.power(k, common);
      }
    }
  }

  __device__ void leave() const {
    const auto [column, side, butterfly] = outer_seat();
    const OuterRoots<outer - 1> roots(arguments_.roots + butterfly, part);
    const Value common = load_root(joining_ + butterfly);
    __syncthreads();
    if (Fft::is_outer_thread()) {
      Value v[outer];
      CERTA_UNROLL
      for (int k = 0; k < outer; ++k) {
        v[k] = *Fft::at(2 * k + side, butterfly) * conj(roots.power(k, common));
      }
      inverse_dft(v);
      CERTA_UNROLL
      for (int i = 0; i < outer; ++i) {
        store_data(arguments_.to + first_element() + i * 2 * part, i == 0 ? v[i] : v[i] * conj(own_roots()[i]));
      }
    }
  }

  /// The last forward stage, the product, and the first inverse stage, all in registers.
  __device__ void combine(Value root) const {
    Value* const z_at = Fft::at(2 * Fft::team(), Fft::rank() * last);
    Value* const mirror_at = Fft::at(2 * Fft::team() + 1, Fft::rank() * last);
    Value z[last];
    Value mirror[last];
    Fft::template load<1>(z, z_at);
    Fft::template load<1>(mirror, mirror_at);
    dft(z);
    dft(mirror);
    if (arguments_.kind == RowArguments::square) {
      CERTA_UNROLL
      for (int i = 0; i < last; ++i) {
        square_spectrum(z[i], mirror[i], rotate<last>(root, i));
      }
    } else {
      CERTA_UNROLL
      for (int i = 0; i < last; ++i) {
        Value* factor = arguments_.factor + start() + i * (width / last) + threadIdx.x;
        if (arguments_.kind == RowArguments::prepare_factor) {
          store_data(factor, z[i]);
          store_data(factor + width, mirror[i]);
        } else {
          multiply_spectrum(z[i], mirror[i], load_data(factor), load_data(factor + width), rotate<last>(root, i));
        }
      }
    }
    inverse_dft(z);
    Fft::template store<1>(z, z_at);
    inverse_dft(mirror);
    Fft::template store<1>(mirror, mirror_at);
  }

  const RowArguments& arguments_;

  const Value* joining_;
};

/// Cuts each long row into `Radix` rows, or joins them again.
template <int Radix>
__device__ void middle_pass(const MiddleArguments& arguments) {
  await_previous_kernel();
  const auto index = static_cast<unsigned>(cuda::thread_index());
  const unsigned row = index / arguments.piece;
  const std::size_t start = std::size_t{row} * Radix * arguments.piece + index % arguments.piece;

  Value v[Radix];
  CERTA_UNROLL
  for (int i = 0; i < Radix; ++i) {
    v[i] = load_data(arguments.from + start + i * arguments.piece);
  }
  if (arguments.inverse) {
    inverse_dft(v);
  }
  CERTA_UNROLL
  for (int i = 1; i < Radix; ++i) {
    const Value root = load_root(arguments.roots + row * Radix + i);
    v[i] = v[i] * (arguments.inverse ? conj(root) : root);
  }
  if (!arguments.inverse) {
    dft(v);
  }
  CERTA_UNROLL
  for (int i = 0; i < Radix; ++i) {
    store_data(arguments.to + start + i * arguments.piece, v[i]);
  }
}

template <int Index>
__device__ __forceinline__ void run_rows(const RowArguments& arguments) {
  RowPass<Index>(arguments).run();
}

}  // namespace

#define CERTA_ROWS(index)                                                                              \
  CERTA_NAMED_KERNEL(mersenne_rows_##index, RowArguments, run_rows<index>, row_shape(index).threads(), \
                     row_shape(index).blocks)

#define CERTA_MIDDLE(radix) CERTA_DEFINE_KERNEL(mersenne_middle_##radix, MiddleArguments, middle_pass<radix>, 256, )

CERTA_ROWS(0)
CERTA_ROWS(1)
CERTA_ROWS(2)
CERTA_ROWS(3)
CERTA_ROWS(4)
CERTA_ROWS(5)
CERTA_ROWS(6)

CERTA_MIDDLE(2)
CERTA_MIDDLE(4)
CERTA_MIDDLE(8)
CERTA_MIDDLE(16)
CERTA_MIDDLE(32)

}  // namespace certa::mersenne
