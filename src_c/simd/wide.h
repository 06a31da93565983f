/* A vector of 64-bit lanes, for the random generator's 32 x 32 bit products. Compilers do not find this
 * multiplication by themselves, and spend most of their time shuffling (bench/test_draws.py). */
#ifndef FASTBOOT_WIDE_H
#define FASTBOOT_WIDE_H

#include "vector.h"

/* `low_product` multiplies the low half of each lane by `factor`. */
#if LANES == 16 && defined(__AVX512F__)
typedef uint64_t wide __attribute__((vector_size(64), may_alias));
static inline wide low_product(wide x, uint32_t factor) {
    return (wide)_mm512_mul_epu32((__m512i)x, _mm512_set1_epi64(factor));
}
#elif LANES > 1 && defined(__AVX2__)
typedef uint64_t wide __attribute__((vector_size(32), may_alias));
static inline wide low_product(wide x, uint32_t factor) {
    return (wide)_mm256_mul_epu32((__m256i)x, _mm256_set1_epi64x(factor));
}
#else
typedef uint64_t wide;
static inline wide low_product(wide x, uint32_t factor) { return (uint64_t)(uint32_t)x * factor; }
#endif

#define WIDE_LANES ((int)(sizeof(wide) / sizeof(uint64_t)))

#endif
