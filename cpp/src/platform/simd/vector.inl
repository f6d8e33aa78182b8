// Vectors of the width that this translation unit is compiled for.

#if defined(__AVX512F__)
constexpr Index vector_bytes = 64;
#elif defined(__AVX2__)
constexpr Index vector_bytes = 32;
#else
constexpr Index vector_bytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr bool many_registers = true;  // 32 rather than 16
#else
constexpr bool many_registers = false;
#endif

#define SOFTSPAN_INLINE inline __attribute__((always_inline))
#define SOFTSPAN_UNROLL _Pragma("GCC unroll 16")

template <class T, Index Bytes = vector_bytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};
template <class T>
using Vector = typename VectorOf<T>::Type;
template <class T>
constexpr Index lanes = vector_bytes / sizeof(T);

template <class T>
SOFTSPAN_INLINE Vector<T> load(const T* from) {
  Vector<T> value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
SOFTSPAN_INLINE void store(T* to, Vector<T> value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T>
SOFTSPAN_INLINE Vector<T> broadcast(T value) {
  return value - Vector<T>{};
}

template <class T>
SOFTSPAN_INLINE T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
SOFTSPAN_INLINE T greatest(T a, T b) {
  return a > b ? a : b;
}

template <class T>
SOFTSPAN_INLINE T magnitude(T a) {
  return greatest(a, -a);
}

template <class T, Index Bytes = vector_bytes, class Combine>
SOFTSPAN_INLINE T reduce(typename VectorOf<T, Bytes>::Type value, Combine combine) {
  if constexpr (Bytes == 2 * sizeof(T)) {
    return combine(value[0], value[1]);
  } else {
    typename VectorOf<T, Bytes / 2>::Type halves[2];
    __builtin_memcpy(&halves, &value, sizeof value);
    return reduce<T, Bytes / 2>(combine(halves[0], halves[1]), combine);
  }
}

template <class T>
SOFTSPAN_INLINE T sum(Vector<T> value) {
  return reduce<T>(value, [](auto a, auto b) { return a + b; });
}

SOFTSPAN_INLINE Vector<double> root(Vector<double> value) {
  for (Index j = 0; j < lanes<double>; ++j) value[j] = __builtin_sqrt(value[j]);
  return value;
}

template <int N>
struct Constant {
  static constexpr int value = N;
};

/// Calls body(Constant<n>()) for 1 <= n <= Max, so that loops over n live in registers.
template <int Max, class Body>
SOFTSPAN_INLINE void with_constant(Index n, const Body& body) {
  if constexpr (Max > 1) {
    if (n < Max) return with_constant<Max - 1>(n, body);
  }
  body(Constant<Max>());
}

/// The size of the next piece when `left` items go into the fewest, most equal pieces of `most`.
SOFTSPAN_INLINE Index even_piece(Index left, Index most) {
  const Index pieces = (left + most - 1) / most;
  return (left + pieces - 1) / pieces;
}
