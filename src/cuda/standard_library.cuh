// The few names of the standard library that certa's own kernels use. NVRTC has none of its headers, and is given this
// one in their place. No other compiler reads it.
#ifndef CERTA_STANDARD_LIBRARY_CUH
#define CERTA_STANDARD_LIBRARY_CUH

#define HUGE_VAL __longlong_as_double(0x7ff0000000000000)
#define NAN __longlong_as_double(0x7ff8000000000000)

namespace std {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;

using ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::ceil, ::copysign, ::cos, ::cosh, ::erf, ::erfc,
    ::exp, ::expm1, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::hypot, ::ilogb, ::isfinite, ::isinf, ::isnan,
    ::ldexp, ::log, ::log10, ::log1p, ::log2, ::memcpy, ::nextafter, ::pow, ::rint, ::sin, ::sinh, ::sqrt, ::tan,
    ::tanh, ::trunc;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class T>
inline constexpr bool is_same_v<T, T> = true;
template <class T>
inline constexpr bool is_class_v = __is_class(T);
template <class T>
inline constexpr bool is_floating_point_v = is_same_v<T, float> || is_same_v<T, double>;
/// Every type that the formulas ask about is a number.
template <class T>
inline constexpr bool is_integral_v = !is_class_v<T> && !is_floating_point_v<T>;

constexpr int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }

template <bool Condition, class Yes, class No>
struct conditional {
  using type = Yes;
};
template <class Yes, class No>
struct conditional<false, Yes, No> {
  using type = No;
};
template <bool Condition, class Yes, class No>
using conditional_t = typename conditional<Condition, Yes, No>::type;

}  // namespace std

#endif
