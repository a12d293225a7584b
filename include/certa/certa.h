/**
 * @file
 * This is certa for C, and for hosts such as LabVIEW and the Wolfram Language. docs/reference/c.md has the rules.
 *
 * Every function returns a status, which is 0 or the number of an error code. Buffers belong to the caller, and none is
 * used after the call returns. Each is followed by its length in elements of its own type, or in bytes for `void`. A
 * buffer of length 0 may be null. Arrays are row-major, with complex numbers interleaved. Text is UTF-8, and ends with
 * a zero byte.
 *
 * Each enumeration that certa reads has its own range of numbers, and a constant of another one is refused.
 */
#ifndef CERTA_H
#define CERTA_H

#include <stdint.h>

/** @cond */
#if defined(_WIN32)
#define CERTA_CALL __cdecl
#if defined(CERTA_BUILDING)
#define CERTA_API
#else
#define CERTA_API __declspec(dllimport)
#endif
#elif defined(__GNUC__)
#define CERTA_CALL
#define CERTA_API __attribute__((visibility("default")))
#else
#define CERTA_CALL
#define CERTA_API
#endif
/** @endcond */

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup c_statuses Statuses
 *
 * Every function returns 0 for success, or the number of an error code. The hundreds give the family: 1 is the run, 2
 * the input, 3 the device and 4 a check. The manual's page on errors (docs/reference/errors.md) lists every code.
 * @{
 */

/** The statuses that a caller is most likely to test for. `certa_status_name` gives the name of any status. */
enum {
  /** The call succeeded. */
  CERTA_OK = 0,
  /** Another thread cancelled the call, or destroyed its context. */
  CERTA_CANCELLED = 102,
  /** An argument is null, out of range, or of a type that the function does not take. */
  CERTA_INVALID_ARGUMENT = 200,
  /** A file cannot be read, or the data hold a wrong value. */
  CERTA_INVALID_INPUT = 201,
  /** The input is sound, but certa does not handle it. */
  CERTA_UNSUPPORTED = 202,
  /** The operands do not fit each other, or an input buffer is longer than its sizes say. */
  CERTA_SHAPE_MISMATCH = 203,
  /** A handle is 0, freed, of another kind or of another context. */
  CERTA_INVALID_HANDLE = 204,
  /** An input or output buffer is shorter than its sizes require. */
  CERTA_BUFFER_TOO_SMALL = 205,
  /** The result failed its check, or a proof is false. */
  CERTA_CHECK_FAILED = 400
};

/** @} */

/**
 * @defgroup c_contexts Contexts, errors and reports
 *
 * A context is a device with the settings for work on it. It owns the objects that are made with it, and keeps the text
 * of its last error and the report of its last result.
 *
 * A function that gives text writes it to `text`, a buffer of `text_length` bytes. Unless `needed` is null, it receives
 * the length of the whole text with its final zero. A buffer that is too short gets as much as fits, and the status is
 * `CERTA_BUFFER_TOO_SMALL`. To ask only for the length, pass a null `text` and a `text_length` of 0.
 * @{
 */

/** Whether a context checks its results. */
enum {
  CERTA_CHECK_ON = 1000, /**< Results are checked. This is the default. */
  CERTA_CHECK_OFF,       /**< Results are not checked. */
  CERTA_CHECK_STRICT     /**< Results are checked, and each FFT is checked by a pass of its own. */
};

/**
 * Makes a context, and writes its handle to `context`.
 *
 * `device` is "auto", "cpu", "cuda" or "cuda:N". `threads` is the number of CPU threads, `memory_limit` is the most
 * working memory to hold on the device in bytes, and `check` is a setting such as `CERTA_CHECK_STRICT`. For each of the
 * three, 0 takes the default: a thread per core, no limit, and `CERTA_CHECK_ON`. A GPU that is asked for by name and
 * cannot compute a known answer is an error.
 *
 * A failed call gives a handle too, which must be destroyed. It holds the error's text, and every later computation
 * with it returns the same status.
 */
CERTA_API int32_t CERTA_CALL certa_context_create(const char* device, int32_t threads, int64_t memory_limit,
                                                  int32_t check, uint64_t* context);

/**
 * Destroys a context, and frees every object that was made with it. A call that is running on the context in another
 * thread is cancelled.
 */
CERTA_API int32_t CERTA_CALL certa_context_destroy(uint64_t context);

/**
 * Frees an array, a sparse matrix, a kernel, a set of CVA tables or the results of a CVA run. A handle that is 0 or
 * already freed gives `CERTA_INVALID_HANDLE`.
 */
CERTA_API int32_t CERTA_CALL certa_free(uint64_t context, uint64_t handle);

/**
 * Gives the text of the context's last failure: the cause, a line feed, and the remedy.
 *
 * The text is empty until a call fails, and a later success does not clear it. This function does not wait for a
 * running call. If `context` is not a live context, the text says so and the status is `CERTA_INVALID_HANDLE`.
 */
CERTA_API int32_t CERTA_CALL certa_error_text(uint64_t context, char* text, int64_t text_length, int64_t* needed);

/**
 * Gives the name of a status, such as "buffer_too_small". The name of 0 is "ok", and that of a number which is no
 * status is "unknown".
 */
CERTA_API int32_t CERTA_CALL certa_status_name(int32_t status, char* text, int64_t text_length, int64_t* needed);

/**
 * Gives the report of the context's last result as a JSON object. The report says on which device and by which method
 * the result was computed, how it was checked, and what warnings arose.
 */
CERTA_API int32_t CERTA_CALL certa_report_json(uint64_t context, char* text, int64_t text_length, int64_t* needed);

/**
 * Asks the call that is running on the context to stop with `CERTA_CANCELLED`, and returns without waiting for it.
 * Cancelling an idle context does nothing.
 */
CERTA_API int32_t CERTA_CALL certa_cancel(uint64_t context);

/**
 * Writes to `fraction` how much of the running call's current operation is done, from 0 to 1, without waiting for the
 * call. The fraction is 1 after a call that succeeded.
 */
CERTA_API int32_t CERTA_CALL certa_progress(uint64_t context, double* fraction);

/** Describes the CPU and each GPU, in the JSON of the command `certa devices --json`. */
CERTA_API int32_t CERTA_CALL certa_devices_json(char* text, int64_t text_length, int64_t* needed);

/**
 * Diagnoses the machine, and gives the JSON of the command `certa doctor --json`.
 *
 * `device` is "auto", "cpu", "cuda" or "cuda:N". The status is 0 if the device that this choice leads to works, and
 * otherwise the code of its problem. The text is written in both cases.
 */
CERTA_API int32_t CERTA_CALL certa_doctor_json(const char* device, char* text, int64_t text_length, int64_t* needed);

/** @} */

/**
 * @defgroup c_buffers One call, from buffers to a buffer
 *
 * These functions read and write the caller's own arrays of doubles, so they need no handle but the context's.
 * @{
 */

/**
 * Computes the matrix product `c = a b`.
 *
 * `a` is `rows` x `inner`, `b` is `inner` x `columns`, and `c` is `rows` x `columns`, all row-major. `a_length` and
 * `b_length` must equal the numbers of elements of their matrices, and `c_length` must be at least that of `c`.
 */
CERTA_API int32_t CERTA_CALL certa_matmul_f64(uint64_t context, int64_t rows, int64_t inner, int64_t columns,
                                              const double* a, int64_t a_length, const double* b, int64_t b_length,
                                              double* c, int64_t c_length);

/**
 * Computes `batch` Fourier transforms of length `n`, which lie one after another in `x` and in `y`.
 *
 * `kind` is a transform such as `CERTA_FFT`, and `norm` is a scaling such as `CERTA_NORM_BACKWARD`. A complex transform
 * reads and writes `2 n` doubles. `CERTA_RFFT` reads `n` doubles and writes `n / 2 + 1` complex frequencies, which are
 * `2 (n / 2 + 1)` doubles with the division rounded down. `CERTA_IRFFT` does the reverse. `x_length` must be exactly
 * `batch` times what one transform reads, and `y_length` at least `batch` times what it writes.
 */
CERTA_API int32_t CERTA_CALL certa_fft_f64(uint64_t context, int32_t kind, int32_t norm, int64_t batch, int64_t n,
                                           const double* x, int64_t x_length, double* y, int64_t y_length);

/** @} */

/**
 * @defgroup c_arrays Arrays
 *
 * An array is a copy of the caller's data that stays on the context's device between calls. A function with a parameter
 * `result` makes a new array and writes its handle there. An array lasts until `certa_free`, or until its context is
 * destroyed.
 * @{
 */

/** The type of an array's elements. */
enum {
  /** An element is a `uint8_t`. Such an array carries raw bytes, and takes no part in arithmetic. */
  CERTA_UINT8 = 1300,
  /** An element is an `int32_t`. */
  CERTA_INT32,
  /** An element is an `int64_t`. */
  CERTA_INT64,
  /** An element is a `float`. */
  CERTA_FLOAT32,
  /** An element is a `double`. */
  CERTA_FLOAT64,
  /** An element is two floats: the real part, and then the imaginary part. */
  CERTA_COMPLEX64,
  /** An element is two doubles: the real part, and then the imaginary part. */
  CERTA_COMPLEX128
};

/**
 * Copies the row-major elements at `data` into a new array, and writes its handle to `array`.
 *
 * `dtype` is an element type such as `CERTA_FLOAT64`. `shape` holds the lengths of the `rank` axes, and `rank` is from
 * 0 to 32. An array of rank 0 holds one number. `bytes` must be exactly the number of elements times the size of one.
 */
CERTA_API int32_t CERTA_CALL certa_array_create(uint64_t context, int32_t dtype, const int64_t* shape, int64_t rank,
                                                const void* data, int64_t bytes, uint64_t* array);

/**
 * Writes an array's element type to `dtype`, its number of axes to `rank`, and their lengths to `shape`. `shape_length`
 * must be at least the rank, so 32 is always enough.
 */
CERTA_API int32_t CERTA_CALL certa_array_describe(uint64_t context, uint64_t array, int32_t* dtype, int64_t* rank,
                                                  int64_t* shape, int64_t shape_length);

/**
 * Copies all of an array's elements to `data`, in row-major order. `bytes` is the size of that buffer, and must be at
 * least the size of the array.
 */
CERTA_API int32_t CERTA_CALL certa_array_read(uint64_t context, uint64_t array, void* data, int64_t bytes);

/**
 * Replaces all of an array's elements by the row-major ones at `data`. `bytes` must be exactly the size of the array. A
 * program that refills one array, in place of creating a new one each time, allocates no memory. On a GPU that holds
 * only for an array whose elements are consecutive.
 */
CERTA_API int32_t CERTA_CALL certa_array_write(uint64_t context, uint64_t array, const void* data, int64_t bytes);

/**
 * Makes a view of `count` positions along one axis, which begin at `start` and are `step` apart, and writes its handle
 * to `view`. `step` may be negative. A position outside the axis is an error.
 *
 * A view shares the array's memory, so writing to one changes the other. It can be passed wherever an array can, and
 * stays valid if the array is freed.
 */
CERTA_API int32_t CERTA_CALL certa_array_slice(uint64_t context, uint64_t array, int32_t axis, int64_t start,
                                               int64_t count, int64_t step, uint64_t* view);

/**
 * Makes a view of the same elements under another shape, which has `rank` lengths. One of them may be -1. It is an
 * error if `array` is a slice whose elements are not spaced evenly enough for that shape.
 */
CERTA_API int32_t CERTA_CALL certa_array_reshape(uint64_t context, uint64_t array, const int64_t* shape, int64_t rank,
                                                 uint64_t* view);

/**
 * Copies the array `from` into the array or view `to`, after broadcasting it and converting its type. The two may
 * overlap. A value that does not fit an integer type is an error, and leaves `to` as it was.
 */
CERTA_API int32_t CERTA_CALL certa_array_assign(uint64_t context, uint64_t to, uint64_t from);

/** @} */

/**
 * @defgroup c_dense Dense linear algebra
 *
 * These are matrix products and the level-3 BLAS routines, on arrays (docs/reference/algebra.md).
 *
 * The operands of a call must share one type, which for a BLAS routine is a floating-point or complex type. A BLAS
 * routine overwrites its last array, which may also be one of its inputs. Each scalar is passed as two doubles, such as
 * `alpha` and `alpha_imaginary`, and the second must be 0 for real matrices. As in BLAS, a `beta` of 0 means that `c`
 * is not read. Shapes that do not fit give `CERTA_SHAPE_MISMATCH`.
 * @{
 */

/** The operation `op` that is applied to a matrix before it is used. */
enum {
  CERTA_OP_NONE = 1400, /**< The matrix is used as it is. */
  CERTA_OP_TRANSPOSE,   /**< The matrix is transposed. */
  CERTA_OP_ADJOINT      /**< The matrix is transposed and conjugated. */
};

/** The side of `b` on which the symmetric or triangular matrix `a` stands. */
enum {
  CERTA_LEFT = 1500, /**< The product is `a b`. */
  CERTA_RIGHT        /**< The product is `b a`. */
};

/** The triangle of a square matrix that is read or written. The other one may hold anything, and is not changed. */
enum {
  CERTA_LOWER = 1600, /**< The elements on and below the diagonal are used. */
  CERTA_UPPER         /**< The elements on and above the diagonal are used. */
};

/** The diagonal of a triangular matrix. */
enum {
  CERTA_DIAGONAL_STORED = 1700, /**< The diagonal is read from the array. */
  CERTA_DIAGONAL_UNIT           /**< The diagonal is taken to be all ones. */
};

/**
 * Computes the product of two arrays of one type, as NumPy's `matmul` does.
 *
 * A vector is a row on the left and a column on the right, and leading axes broadcast. Two arrays of integers give
 * their exact product in the wider of their types, and overflow is an error.
 */
CERTA_API int32_t CERTA_CALL certa_matmul(uint64_t context, uint64_t a, uint64_t b, uint64_t* result);

/** Copies an array with its last two axes swapped. An array with fewer than two axes gives `CERTA_SHAPE_MISMATCH`. */
CERTA_API int32_t CERTA_CALL certa_transpose(uint64_t context, uint64_t a, uint64_t* result);

/**
 * Computes the general product `c = alpha op_a(a) op_b(b) + beta c`, where `op_a(a)` is m x k, `op_b(b)` is k x n, and
 * `c` is m x n.
 */
CERTA_API int32_t CERTA_CALL certa_gemm(uint64_t context, int32_t op_a, int32_t op_b, double alpha,
                                        double alpha_imaginary, uint64_t a, uint64_t b, double beta,
                                        double beta_imaginary, uint64_t c);

/**
 * Computes `c = alpha a b + beta c` for a symmetric `a`, or `c = alpha b a + beta c` if `side` is `CERTA_RIGHT`.
 *
 * Only the given `triangle` of `a` is read, and `b` and `c` have the same shape. If `hermitian` is not 0, `a` is
 * Hermitian, and this is BLAS's `hemm`.
 */
CERTA_API int32_t CERTA_CALL certa_symm(uint64_t context, int32_t hermitian, int32_t side, int32_t triangle,
                                        double alpha, double alpha_imaginary, uint64_t a, uint64_t b, double beta,
                                        double beta_imaginary, uint64_t c);

/**
 * Computes the rank-k update `c = alpha op(a) op(a)^T + beta c` in the given `triangle` of `c`, where `op(a)` is n x k
 * and `c` is n x n.
 *
 * If `hermitian` is not 0, the transpose `^T` becomes the conjugate transpose, and this is BLAS's `herk`. Then an
 * `alpha_imaginary` or a `beta_imaginary` other than 0 gives `CERTA_INVALID_ARGUMENT`.
 */
CERTA_API int32_t CERTA_CALL certa_syrk(uint64_t context, int32_t hermitian, int32_t triangle, int32_t op, double alpha,
                                        double alpha_imaginary, uint64_t a, double beta, double beta_imaginary,
                                        uint64_t c);

/**
 * Computes the rank-2k update `c = alpha op(a) op(b)^T + alpha op(b) op(a)^T + beta c` in the given `triangle` of `c`,
 * where `op(a)` and `op(b)` are n x k and `c` is n x n.
 *
 * If `hermitian` is not 0, each transpose `^T` becomes the conjugate transpose, the second `alpha` is conjugated, and
 * this is BLAS's `her2k`. Then a `beta_imaginary` other than 0 gives `CERTA_INVALID_ARGUMENT`.
 */
CERTA_API int32_t CERTA_CALL certa_syr2k(uint64_t context, int32_t hermitian, int32_t triangle, int32_t op,
                                         double alpha, double alpha_imaginary, uint64_t a, uint64_t b, double beta,
                                         double beta_imaginary, uint64_t c);

/**
 * Computes `b = alpha op(a) b` for a triangular `a`, or `b = alpha b op(a)` if `side` is `CERTA_RIGHT`. Only the given
 * `triangle` of `a` is read.
 */
CERTA_API int32_t CERTA_CALL certa_trmm(uint64_t context, int32_t side, int32_t triangle, int32_t op, int32_t diagonal,
                                        double alpha, double alpha_imaginary, uint64_t a, uint64_t b);

/**
 * Solves `op(a) x = alpha b` for a triangular `a`, or `x op(a) = alpha b` if `side` is `CERTA_RIGHT`, and overwrites
 * `b` with `x`.
 *
 * Only the given `triangle` of `a` is read, and a zero on a stored diagonal gives `CERTA_INVALID_INPUT`. The check
 * shows that the backward error is small, so the accuracy of `x` depends on the condition number of `a`.
 */
CERTA_API int32_t CERTA_CALL certa_trsm(uint64_t context, int32_t side, int32_t triangle, int32_t op, int32_t diagonal,
                                        double alpha, double alpha_imaginary, uint64_t a, uint64_t b);

/** @} */

/**
 * @defgroup c_fft Fourier transforms
 *
 * These are discrete Fourier transforms of any length (docs/reference/fft.md). They take arrays of floating-point or
 * complex numbers and keep their precision. An array of integers gives `CERTA_INVALID_ARGUMENT`.
 * @{
 */

/** The kind of a Fourier transform. The conventions are NumPy's. */
enum {
  CERTA_FFT = 1100, /**< The forward transform has a minus sign in its exponent, and a complex result. */
  CERTA_IFFT,       /**< The inverse transform has a plus sign in its exponent, and a complex result. */
  CERTA_RFFT,       /**< The forward transform of n real numbers gives the first n / 2 + 1 frequencies. */
  CERTA_IRFFT       /**< The inverse of `CERTA_RFFT` gives n real numbers. */
};

/** The scaling of a Fourier transform of n points. */
enum {
  CERTA_NORM_BACKWARD = 1200, /**< The inverse transform is divided by n, as it is by default in NumPy. */
  CERTA_NORM_ORTHO,           /**< Both directions are divided by the square root of n. */
  CERTA_NORM_FORWARD          /**< The forward transform is divided by n. */
};

/**
 * Transforms `x` along its last axes. `axes` says how many, from 1 to 3, and the axes before them form a batch.
 *
 * A real transform halves the last axis, and `CERTA_RFFT` refuses a complex `x`. `real_length` is used only by
 * `CERTA_IRFFT`, as the length of the result's last axis. For m frequencies it must be `2 m - 2` or `2 m - 1`, and 0
 * takes the former.
 */
CERTA_API int32_t CERTA_CALL certa_fft(uint64_t context, int32_t kind, int32_t norm, int32_t axes, int64_t real_length,
                                       uint64_t x, uint64_t* result);

/**
 * Transforms `x` along all of its one to three axes, with Mathematica's `FourierParameters` of `a` and `b`.
 *
 * Along an axis of length n, the result is `v[s] = n^((a - 1) / 2) sum u[r] exp(2 pi i b r s / n)`. If `inverse` is not
 * 0, the call undoes that transform, and refuses a `b` that shares a factor with the length of any axis.
 */
CERTA_API int32_t CERTA_CALL certa_fourier(uint64_t context, int32_t inverse, double a, int32_t b, uint64_t x,
                                           uint64_t* result);

/** @} */

/**
 * @defgroup c_primitives Maps, reductions, scans and sorts
 *
 * These functions have NumPy's meanings (docs/reference/primitives.md). They take arrays of 32-bit and 64-bit integers
 * and floating-point numbers, and complex arrays wherever no order is needed. Integer overflow is an error.
 *
 * An `axis` counts from 0, or back from the last axis if it is negative. An axis that the array does not have gives
 * `CERTA_INVALID_ARGUMENT`.
 * @{
 */

/** A special value for a parameter `axis`. */
enum {
  CERTA_ALL_AXES = -1000 /**< The whole array is taken as one vector, in row-major order. */
};

/** The element-wise functions of `certa_map`. Angles are in radians. */
enum {
  CERTA_NEGATIVE = 1800, /**< This changes the sign. */
  CERTA_ABS,             /**< This gives the absolute value, which is real for a complex number. */
  CERTA_CEIL,            /**< This rounds up to a whole number. It takes no complex numbers. */
  CERTA_FLOOR,           /**< This rounds down to a whole number. It takes no complex numbers. */
  CERTA_SQRT,            /**< This gives the square root. */
  CERTA_EXP,             /**< This gives the exponential. */
  CERTA_LOG,             /**< This gives the natural logarithm. */
  CERTA_LOG10,           /**< This gives the logarithm to base 10. */
  CERTA_SIN,             /**< This gives the sine. */
  CERTA_COS,             /**< This gives the cosine. */
  CERTA_TAN,             /**< This gives the tangent. */
  CERTA_ARCSIN,          /**< This gives the inverse sine. */
  CERTA_ARCCOS,          /**< This gives the inverse cosine. */
  CERTA_ARCTAN,          /**< This gives the inverse tangent. */
  CERTA_SINH,            /**< This gives the hyperbolic sine. */
  CERTA_COSH,            /**< This gives the hyperbolic cosine. */
  CERTA_TANH             /**< This gives the hyperbolic tangent. */
};

/** The element-wise operations of `certa_arithmetic`. */
enum {
  CERTA_ADD = 1900, /**< This gives `a + b`. */
  CERTA_SUBTRACT,   /**< This gives `a - b`. */
  CERTA_MULTIPLY,   /**< This gives `a * b`. */
  CERTA_DIVIDE,     /**< This gives `a / b`. The quotient of two integers is a double. */
  CERTA_MINIMUM,    /**< This gives the lesser element, or NaN if either is NaN. */
  CERTA_MAXIMUM     /**< This gives the greater element, or NaN if either is NaN. */
};

/** The reductions of `certa_reduce`. `certa_scan` takes the first four. */
enum {
  CERTA_SUM = 2000, /**< This gives the sum. For integers it is an exact `int64_t`. */
  CERTA_PRODUCT,    /**< This gives the product. For integers it is an exact `int64_t`. */
  CERTA_MIN,        /**< This gives the least element, or NaN if any is NaN. */
  CERTA_MAX,        /**< This gives the greatest element, or NaN if any is NaN. */
  CERTA_ARGMIN,     /**< This gives the first position of `CERTA_MIN`, as an `int64_t` from 0. */
  CERTA_ARGMAX,     /**< This gives the first position of `CERTA_MAX`, as an `int64_t` from 0. */
  CERTA_NORM        /**< This gives the Euclidean norm. */
};

/**
 * Applies a `function` such as `CERTA_SQRT` to each element of `x`. Integers stay integers under `CERTA_NEGATIVE`,
 * `CERTA_ABS`, `CERTA_CEIL` and `CERTA_FLOOR`, and otherwise become doubles.
 */
CERTA_API int32_t CERTA_CALL certa_map(uint64_t context, int32_t function, uint64_t x, uint64_t* result);

/**
 * Combines `a` and `b` element by element, by an `operation` such as `CERTA_ADD`. Their shapes broadcast and their
 * types are promoted, as in NumPy.
 */
CERTA_API int32_t CERTA_CALL certa_arithmetic(uint64_t context, int32_t operation, uint64_t a, uint64_t b,
                                              uint64_t* result);

/**
 * Reduces `x` along `axis`, by a `reduction` such as `CERTA_SUM`. The result lacks that axis, and has rank 0 for
 * `CERTA_ALL_AXES`. A minimum, a maximum or its position along an empty axis is an error.
 */
CERTA_API int32_t CERTA_CALL certa_reduce(uint64_t context, int32_t reduction, int32_t axis, uint64_t x,
                                          uint64_t* result);

/**
 * Sums the element-wise products of `a` and `b` along `axis`. The two arrays must have the same shape and type, and
 * neither is conjugated.
 */
CERTA_API int32_t CERTA_CALL certa_dot(uint64_t context, int32_t axis, uint64_t a, uint64_t b, uint64_t* result);

/**
 * Computes the running sums, products, minima or maxima of `x` along `axis`.
 *
 * `reduction` must be `CERTA_SUM`, `CERTA_PRODUCT`, `CERTA_MIN` or `CERTA_MAX`. If `exclusive` is not 0, each element
 * is left out of its own result, so the first result is the operation's identity. With `CERTA_ALL_AXES` the result is a
 * vector.
 */
CERTA_API int32_t CERTA_CALL certa_scan(uint64_t context, int32_t reduction, int32_t axis, int32_t exclusive,
                                        uint64_t x, uint64_t* result);

/**
 * Makes a copy of `x` that is sorted along `axis`, in ascending order unless `descending` is other than 0. NaN comes
 * last in either direction. With `CERTA_ALL_AXES` the result is a vector.
 */
CERTA_API int32_t CERTA_CALL certa_sort(uint64_t context, int32_t axis, int32_t descending, uint64_t x,
                                        uint64_t* result);

/**
 * Gives the positions that would sort `x` as `certa_sort` does, as 64-bit integers from 0. Equal elements keep their
 * order.
 */
CERTA_API int32_t CERTA_CALL certa_argsort(uint64_t context, int32_t axis, int32_t descending, uint64_t x,
                                           uint64_t* result);

/**
 * Sorts `keys` as `certa_sort` does, and puts `values` in the same order. The results are two new arrays.
 *
 * `values` must have the shape of `keys`, and may have any type. Equal keys keep their order.
 */
CERTA_API int32_t CERTA_CALL certa_sort_by_key(uint64_t context, int32_t axis, int32_t descending, uint64_t keys,
                                               uint64_t values, uint64_t* sorted_keys, uint64_t* sorted_values);

/** @} */

/**
 * @defgroup c_sparse Sparse matrices
 *
 * A sparse matrix stays on the context's device, and cannot be changed once it is made (docs/reference/sparse.md).
 * @{
 */

/** The format of a sparse matrix's entries, which says what the index arrays `first` and `second` hold. */
enum {
  CERTA_TRIPLETS = 2100, /**< `first` holds each entry's row, and `second` its column. */
  CERTA_CSR,             /**< `first` holds `rows + 1` row offsets, and `second` each entry's column. */
  CERTA_CSC              /**< `first` holds `columns + 1` column offsets, and `second` each entry's row. */
};

/**
 * Makes a sparse matrix of `rows` x `columns` from three arrays, and writes its handle to `matrix`.
 *
 * `first` and `second` are vectors of 32-bit or 64-bit integers in the given `format`, and `values` has one element for
 * each entry. `base` is the first index, which is 0 or 1. Entries may come in any order, duplicates are summed, and
 * zeros are kept. An index outside the matrix gives `CERTA_INVALID_INPUT`.
 */
CERTA_API int32_t CERTA_CALL certa_sparse_create(uint64_t context, int32_t format, int64_t rows, int64_t columns,
                                                 int32_t base, uint64_t first, uint64_t second, uint64_t values,
                                                 uint64_t* matrix);

/**
 * Reads the Matrix Market file at `path` into a new sparse matrix, whose type is `CERTA_FLOAT64` or, for a complex
 * file, `CERTA_COMPLEX128`.
 */
CERTA_API int32_t CERTA_CALL certa_sparse_read(uint64_t context, const char* path, uint64_t* matrix);

/** Writes a sparse matrix to `path` as a Matrix Market file. An existing file is replaced atomically. */
CERTA_API int32_t CERTA_CALL certa_sparse_write(uint64_t context, uint64_t matrix, const char* path);

/**
 * Gives a sparse matrix's element type, its numbers of rows and columns, and the number of entries that it stores. None
 * of the four pointers may be null.
 */
CERTA_API int32_t CERTA_CALL certa_sparse_describe(uint64_t context, uint64_t matrix, int32_t* dtype, int64_t* rows,
                                                   int64_t* columns, int64_t* entries);

/**
 * Copies a sparse matrix's entries into three new arrays in the given `format`. The entries are sorted and counted from
 * 0. Indices are 32-bit integers, and offsets are 64-bit integers.
 */
CERTA_API int32_t CERTA_CALL certa_sparse_entries(uint64_t context, uint64_t matrix, int32_t format, uint64_t* first,
                                                  uint64_t* second, uint64_t* values);

/**
 * Computes `op(matrix) x`, where the array `x` is a vector or a matrix with a row for each column of `op(matrix)`.
 * Types are promoted as in SciPy. A product of integers is exact, and its overflow is an error.
 */
CERTA_API int32_t CERTA_CALL certa_sparse_matmul(uint64_t context, int32_t op, uint64_t matrix, uint64_t x,
                                                 uint64_t* result);

/** @} */

/**
 * @defgroup c_kernels Your own CUDA kernels
 *
 * These functions compile CUDA C source with NVRTC while the program runs, and launch it (docs/reference/functors.md).
 * @{
 */

/**
 * Compiles the kernel called `name` in the text `source`, and writes its handle to `kernel`.
 *
 * `name` may have template arguments, as "scale<float>" does. If the source does not compile, the error's text shows
 * the lines at fault. A context on the CPU can compile a kernel, but cannot launch it.
 */
CERTA_API int32_t CERTA_CALL certa_kernel_compile(uint64_t context, const char* source, const char* name,
                                                  uint64_t* kernel);

/**
 * Launches a kernel, and returns when it has ended.
 *
 * `size` holds seven numbers, so `size_length` must be 7: the blocks along x, y and z, the threads of a block along x,
 * y and z, and the bytes of dynamic shared memory. `arguments` holds the handle of an array for each of the kernel's
 * parameters, and any other `argument_count` is refused. A parameter that is a number takes an array of rank 0, whose
 * type is `CERTA_INT64` or `CERTA_FLOAT64`.
 *
 * certa checks the arguments against the parameters' types, and the sizes against the device. It does not check the
 * indices that the kernel uses.
 */
CERTA_API int32_t CERTA_CALL certa_kernel_launch(uint64_t context, uint64_t kernel, const int64_t* size,
                                                 int64_t size_length, const uint64_t* arguments,
                                                 int64_t argument_count);

/** @} */

/**
 * @defgroup c_options Option pricing
 *
 * These functions take a book, which is a row-major table of doubles with a row for each option.
 * docs/reference/pricing.md defines each contract, the columns that it uses, and the Greeks.
 * @{
 */

/** The values of a book's column `contract`. All but the last are priced under Black-Scholes. */
enum {
  CERTA_EUROPEAN = 2400,   /**< The option is exercised only at expiry. */
  CERTA_ASIAN_ARITHMETIC,  /**< The option is on the arithmetic average of the spot. */
  CERTA_AMERICAN,          /**< The option may be exercised at any time up to expiry. */
  CERTA_ASIAN_GEOMETRIC,   /**< The option is on the geometric average of the spot. */
  CERTA_BARRIER_DOWN_IN,   /**< The option begins if the spot falls to the barrier. */
  CERTA_BARRIER_DOWN_OUT,  /**< The option ends if the spot falls to the barrier. */
  CERTA_BARRIER_UP_IN,     /**< The option begins if the spot rises to the barrier. */
  CERTA_BARRIER_UP_OUT,    /**< The option ends if the spot rises to the barrier. */
  CERTA_LOOKBACK_FIXED,    /**< The option is on the highest or lowest spot, at a fixed strike. */
  CERTA_LOOKBACK_FLOATING, /**< The option's strike is the lowest or highest spot. */
  CERTA_DIGITAL_CASH,      /**< The option pays 1 if it ends in the money. */
  CERTA_DIGITAL_ASSET,     /**< The option pays the asset if it ends in the money. */
  CERTA_HESTON             /**< The option is a European under Heston's model. */
};

/** The values of a book's column `type`. */
enum {
  CERTA_CALL_OPTION = 2500, /**< The option is a call. */
  CERTA_PUT_OPTION          /**< The option is a put. */
};

/** The Greeks that `certa_price` adds to each row of its results, in their order. */
enum {
  /** It adds none. */
  CERTA_GREEKS_NONE = 2200,
  /** It adds delta, gamma, vega, theta and rho. */
  CERTA_GREEKS_FIVE,
  /**
   * It adds those five, and then charm, color, speed, vanna and zomma, which are NaN for a row that has no closed form.
   */
  CERTA_GREEKS_ALL
};

/** The status of one row of results. None of these makes the call itself fail. */
enum {
  CERTA_ROW_OK,                /**< The error bound is within the tolerance. */
  CERTA_ROW_TOLERANCE_NOT_MET, /**< The value is within its error bound, but the bound is above the tolerance. */
  CERTA_ROW_INVALID,           /**< The row was refused, and `keep_going` let the call go on. */
  CERTA_ROW_BELOW_FLOOR,       /**< The quote is below the lowest price that a volatility gives. */
  CERTA_ROW_ABOVE_CEILING,     /**< The quote is at or above the ceiling of the option's price. */
  CERTA_ROW_UNDETERMINED       /**< A wide range of volatilities gives the quote. */
};

/**
 * Prices a book of options, and gives a bound on the error of each price.
 *
 * `columns` names the book's columns in order, as in "contract,type,spot,strike,expiry,rate,volatility". Those seven
 * are required. A name that is missing, unknown or repeated gives `CERTA_INVALID_ARGUMENT`. `book_length` must be
 * `rows` times the number of names. An input that a row does not use must be 0 or NaN.
 *
 * `tolerance` is the largest acceptable error bound, as a fraction of the spot. 0 takes the default, which is 1e-8, or
 * 1e-6 for Americans. `greeks` is a set such as `CERTA_GREEKS_FIVE`.
 *
 * Each row of `results` holds the value, its error bound and its status, and then 0, 5 or 10 Greeks. So
 * `results_length` must be at least `rows` times 3, 8 or 13. A bad row fails the call with `CERTA_INVALID_INPUT`. If
 * `keep_going` is not 0, that row gets zeros and the status `CERTA_ROW_INVALID` instead, and the others are priced.
 */
CERTA_API int32_t CERTA_CALL certa_price(uint64_t context, const char* columns, int64_t rows, const double* book,
                                         int64_t book_length, double tolerance, int32_t greeks, int32_t keep_going,
                                         double* results, int64_t results_length);

/**
 * Finds the lowest volatility at which each option of a book is worth its quoted price.
 *
 * The book, `tolerance` and `keep_going` are as for `certa_price`, but the column `quote` stands in place of
 * `volatility`. A row must be a European, an American or an Asian, and not a quanto.
 *
 * Each row of `results` holds four numbers, so `results_length` must be at least 4 times `rows`. They are the
 * volatility, its error bound, its status, and the floor or ceiling that a quote with no solution breaks, or else 0.
 * The volatility is 0 if the status is neither `CERTA_ROW_OK` nor `CERTA_ROW_TOLERANCE_NOT_MET`.
 */
CERTA_API int32_t CERTA_CALL certa_implied_volatility(uint64_t context, const char* columns, int64_t rows,
                                                      const double* book, int64_t book_length, double tolerance,
                                                      int32_t keep_going, double* results, int64_t results_length);

/** @} */

/**
 * @defgroup c_cva CVA
 *
 * These functions compute the credit valuation adjustment (CVA), its kin and the exposure profile of each netting set
 * of a portfolio. docs/reference/cva.md defines the run file, the tables and each figure.
 *
 * A run gives a handle to its results, which are then read one netting set at a time. A parameter `set` counts the
 * netting sets from 0, and -1 is their total. Any other number gives `CERTA_INVALID_ARGUMENT`.
 * @{
 */

/**
 * Values the run that the TOML file at the path `run_file` describes, with the tables that it names, and writes the
 * handle of the results to `results`. Bad input stops the run, and the error names its file and line.
 */
CERTA_API int32_t CERTA_CALL certa_cva(uint64_t context, const char* run_file, uint64_t* results);

/**
 * Makes an empty set of tables for `certa_cva_from_tables`, and writes its handle to `tables`.
 *
 * The next three functions each copy one column into the set. In them, `table` is "trades", "flows", "counterparties",
 * "collateral" or "fixings", and `column` is the column's name. Names and cells are checked when the run is valued.
 */
CERTA_API int32_t CERTA_CALL certa_cva_tables_create(uint64_t context, uint64_t* tables);

/** Adds a column of `numbers_length` numbers to a table. NaN is a blank cell. */
CERTA_API int32_t CERTA_CALL certa_cva_add_numbers(uint64_t context, uint64_t tables, const char* table,
                                                   const char* column, const double* numbers, int64_t numbers_length);

/**
 * Adds a column of `dates_length` dates to a table. Each date is the number YYYYMMDD, such as 20310316, and 0 is a
 * blank cell. Any other number that does not have eight digits gives `CERTA_INVALID_ARGUMENT`.
 */
CERTA_API int32_t CERTA_CALL certa_cva_add_dates(uint64_t context, uint64_t tables, const char* table,
                                                 const char* column, const int32_t* dates, int64_t dates_length);

/**
 * Adds a column of `rows` texts to a table.
 *
 * `lines` is one string with a line for each cell. An empty line is a blank cell, and the last line needs no line feed.
 * A number of lines other than `rows` gives `CERTA_SHAPE_MISMATCH`.
 */
CERTA_API int32_t CERTA_CALL certa_cva_add_texts(uint64_t context, uint64_t tables, const char* table,
                                                 const char* column, int64_t rows, const char* lines);

/**
 * Values a run from tables in memory, and writes the handle of the results to `results`.
 *
 * `settings` is the text of a run file, which need not name the tables that were added. A table that was not added is
 * read from the file that the settings name. Columns of one table that differ in length give `CERTA_SHAPE_MISMATCH`.
 * The tables stay for further runs until they are freed.
 */
CERTA_API int32_t CERTA_CALL certa_cva_from_tables(uint64_t context, const char* settings, uint64_t tables,
                                                   uint64_t* results);

/** Gives the number of netting sets in a run's results, and the number of times in each exposure profile. */
CERTA_API int32_t CERTA_CALL certa_cva_describe(uint64_t context, uint64_t results, int64_t* netting_sets,
                                                int64_t* times);

/**
 * Gives the name of a netting set, or "total" if `set` is -1. The text is written as `certa_error_text` writes its own.
 */
CERTA_API int32_t CERTA_CALL certa_cva_set_name(uint64_t context, uint64_t results, int64_t set, char* text,
                                                int64_t text_length, int64_t* needed);

/**
 * Writes a netting set's value and adjustments to `values`, whose length must be at least 13.
 *
 * The first number is `npv`. Then come `cva`, `dva`, `fva`, `fca`, `fba` and `eepe`, each followed by its standard
 * error.
 */
CERTA_API int32_t CERTA_CALL certa_cva_adjustments(uint64_t context, uint64_t results, int64_t set, double* values,
                                                   int64_t values_length);

/**
 * Writes a netting set's exposure profile to `values`, as a row of 11 numbers for each time.
 *
 * A row starts with the time in years. Then come `discounted_ee`, `discounted_ene`, `ee`, `effective_ee` and `pfe`,
 * each followed by its standard error. `values_length` must be at least 11 times the `times` of `certa_cva_describe`.
 */
CERTA_API int32_t CERTA_CALL certa_cva_exposure(uint64_t context, uint64_t results, int64_t set, double* values,
                                                int64_t values_length);

/**
 * Writes every report of a run into `folder`, as the CSV files of the command `certa cva`. No earlier report is
 * replaced until all are written.
 */
CERTA_API int32_t CERTA_CALL certa_cva_write(uint64_t context, uint64_t results, const char* folder);

/** @} */

/**
 * @defgroup c_mersenne Mersenne numbers
 *
 * These functions test whether `2^exponent - 1` is prime (docs/reference/mersenne.md). An output `res64` receives the
 * low 64 bits of the test's residue, by which two runs are compared.
 * @{
 */

/** The primality test. */
enum {
  CERTA_PRP = 2300, /**< Fermat's probable-prime test to base 3 takes `exponent` iterations. */
  CERTA_LL          /**< The Lucas-Lehmer test takes `exponent - 2` iterations. */
};

/** The verdict of a test or of a proof. */
enum {
  CERTA_UNFINISHED = -1, /**< The test stopped before its last iteration, or the call failed. */
  CERTA_COMPOSITE,       /**< The number is composite. */
  CERTA_PRIME            /**< The number is prime or, by a PRP test, probably prime. */
};

/**
 * Tests `2^exponent - 1` by the `test` `CERTA_PRP` or `CERTA_LL`, and gives its residue and its verdict.
 *
 * An `exponent` that is not a prime from 3 to 1,300,000,000 gives `CERTA_INVALID_ARGUMENT`. Unless `iterations` is 0,
 * the test stops at that iteration, counted from its start. Checkpoints are kept in `folder`, and a later call resumes
 * from them. Pass an empty string to keep none, as a null pointer is refused.
 */
CERTA_API int32_t CERTA_CALL certa_mersenne(uint64_t context, int64_t exponent, int32_t test, int64_t iterations,
                                            const char* folder, uint64_t* res64, int32_t* verdict);

/**
 * Does the GIMPS assignments in the file worktodo.txt of `folder`, until none is left for it (docs/reference/gimps.md).
 *
 * `results` receives the number of results that were written, even if the call then fails. Finding nothing to do is an
 * error.
 */
CERTA_API int32_t CERTA_CALL certa_mersenne_work(uint64_t context, const char* folder, int64_t* results);

/**
 * Verifies the PRP proof in the file at `path`, and gives the exponent, the residue and the verdict that it proves. A
 * false proof gives `CERTA_CHECK_FAILED`, and a file that cannot be parsed gives `CERTA_INVALID_INPUT`.
 */
CERTA_API int32_t CERTA_CALL certa_verify_proof(uint64_t context, const char* path, int64_t* exponent, uint64_t* res64,
                                                int32_t* verdict);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
