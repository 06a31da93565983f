/* A vector of LANES floats, on GCC's and Clang's vector types. The build sets LANES to the width of
 * the instruction set: a wider vector would be split, and its comparisons would go scalar. */
#ifndef FASTBOOT_VECTOR_H
#define FASTBOOT_VECTOR_H

#include <stdint.h>

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define ALWAYS_INLINE __attribute__((always_inline))

/* may_alias: packing writes as floats what the passes read as vectors. */
typedef float vec __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t vec_bits __attribute__((vector_size(4 * LANES), may_alias));

/* Subtracting zero changes no value, so the compiler leaves only the broadcast. */
static inline vec splat(float x) { return x - (vec){0}; }

static inline vec_bits bits_of(vec x) { return (vec_bits)x; }
static inline vec from_bits(vec_bits bits) { return (vec)bits; }

/* `then` where a > b, else `otherwise`. C has no ?: on vectors. */
static inline vec if_greater(vec a, vec b, vec then, vec otherwise) {
    vec_bits mask = a > b;
    return from_bits((mask & bits_of(then)) | (~mask & bits_of(otherwise)));
}

/* A NaN in `x` comes through both limits, so that divergence is never hidden. */
#if LANES == 8 && defined(__AVX__)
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
#if LANES == 8 && defined(__AVX__)
    __asm__("" : "+x"(x));
#endif
    return x;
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
