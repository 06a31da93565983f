/* A vector of LANES floats, on GCC's and Clang's vector types. The build sets LANES to the width of
 * the instruction set: a wider vector would be split, and its comparisons would go scalar.
 * With one lane it is a float, and this is standard C. */
#ifndef FASTBOOT_VECTOR_H
#define FASTBOOT_VECTOR_H

#include <float.h>
#include <stdint.h>
#include <string.h>

/* setup.py takes such flags out of CFLAGS, but cannot see inside a compiler's wrapper script. */
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST) || __FINITE_MATH_ONLY__
#error "fastboot needs IEEE arithmetic: build it without -ffast-math, -Ofast or /fp:fast"
#endif
#if FLT_EVAL_METHOD == 2
#error "fastboot needs floats that are rounded as floats: on 32-bit x86, build it with -msse2 -mfpmath=sse"
#endif

/* Sizes of the passes, by bench/test_equal_work.py and bench/test_gradient_pass.py. With 16 lanes the
 * gradient's vectors outgrow the first-level cache, and a longer tile loads and stores them less often.
 * TILE_ROWS must be a multiple of STRIP * LANES (vector.pxi). */
#if LANES == 16
enum { TILE_ROWS = 336, WIDE_UNITS = 8 };
#else
enum { TILE_ROWS = 96, WIDE_UNITS = 4 };
#endif

#if LANES == 1

#define ALWAYS_INLINE
#define prefetch(address) ((void)(address))

typedef float vec;
typedef int32_t vec_bits;

static inline vec splat(float x) { return x; }
static inline vec to_floats(vec_bits x) { return (float)x; }
static inline vec_bits to_integers(vec x) { return (int32_t)x; }
static inline float lane_sum(vec x) { return x; }
static inline vec if_greater(vec a, vec b, vec then, vec otherwise) { return a > b ? then : otherwise; }

static inline vec_bits bits_of(vec x) {
    vec_bits bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline vec from_bits(vec_bits bits) {
    vec x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

#else

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define ALWAYS_INLINE __attribute__((always_inline))
/* For reading, and only as far as the second-level cache: the first has no room to spare. */
#define prefetch(address) __builtin_prefetch(address, 0, 2)

/* may_alias: packing writes as floats what the passes read as vectors. */
typedef float vec __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t vec_bits __attribute__((vector_size(4 * LANES), may_alias));

/* Subtracting zero changes no value, so the compiler leaves only the broadcast. */
static inline vec splat(float x) { return x - (vec){0}; }

static inline vec_bits bits_of(vec x) { return (vec_bits)x; }
static inline vec from_bits(vec_bits bits) { return (vec)bits; }
static inline vec to_floats(vec_bits x) { return __builtin_convertvector(x, vec); }
static inline vec_bits to_integers(vec x) { return __builtin_convertvector(x, vec_bits); }

/* `then` where a > b, else `otherwise`. C has no ?: on vectors. */
static inline vec if_greater(vec a, vec b, vec then, vec otherwise) {
    vec_bits mask = a > b;
    return from_bits((mask & bits_of(then)) | (~mask & bits_of(otherwise)));
}

/* Four lanes at a time and then in pairs: a chain of LANES scalar additions would wait on each one. */
static inline float lane_sum(vec x) {
    typedef float quad __attribute__((vector_size(16)));
    union { vec whole; quad quads[LANES / 4]; } parts = {x};
    quad sum = parts.quads[0];
    for (int i = 1; i < LANES / 4; i++) sum += parts.quads[i];
    sum += (quad){sum[2], sum[3], sum[2], sum[3]};
    return sum[0] + sum[1];
}

#endif

/* A NaN in `x` comes through both limits, so that divergence is never hidden. */
#if LANES == 16 && defined(__AVX512F__)
static inline vec at_least(vec x, vec low) { return _mm512_max_ps(low, x); }
static inline vec at_most(vec x, vec high) { return _mm512_min_ps(high, x); }
#elif LANES == 8 && defined(__AVX__)
static inline vec at_least(vec x, vec low) { return _mm256_max_ps(low, x); }
static inline vec at_most(vec x, vec high) { return _mm256_min_ps(high, x); }
#elif LANES == 4 && defined(__SSE2__)
static inline vec at_least(vec x, vec low) { return _mm_max_ps(low, x); }
static inline vec at_most(vec x, vec high) { return _mm_min_ps(high, x); }
#elif LANES == 4 && defined(__aarch64__)
static inline vec at_least(vec x, vec low) { return vmaxq_f32(low, x); }
static inline vec at_most(vec x, vec high) { return vminq_f32(high, x); }
#else
static inline vec at_least(vec x, vec low) { return if_greater(low, x, low, x); }
static inline vec at_most(vec x, vec high) { return if_greater(x, high, high, x); }
#endif

/* Load once for several products. Left alone, GCC reloads for each, and the loads become the limit. */
static inline vec in_register(vec x) {
#if (LANES == 8 && defined(__AVX__)) || (LANES == 16 && defined(__AVX512F__))
    __asm__("" : "+v"(x));
#endif
    return x;
}

#endif
