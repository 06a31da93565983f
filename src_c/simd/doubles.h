/* A vector of doubles, and a choice between two by a byte for each lane. Compilers make a slow job of widening those. */
#ifndef FASTBOOT_DOUBLES_H
#define FASTBOOT_DOUBLES_H

#include "vector.h"

#if LANES == 1
typedef double double_vec;
#else
typedef double double_vec __attribute__((vector_size(4 * LANES), may_alias));
#endif

#define DOUBLE_LANES ((int)(sizeof(double_vec) / sizeof(double)))

static inline double_vec splat_double(double x) { return x - (double_vec){0}; }

/* `then` in the lanes whose flag is -1, and `otherwise` where it is 0. */
static inline double_vec if_flagged(const int8_t *flags, double_vec then, double_vec otherwise) {
#if LANES == 8 && defined(__AVX2__)
    int32_t four;
    memcpy(&four, flags, sizeof four);
    return _mm256_blendv_pd(otherwise, then, (__m256d)_mm256_cvtepi8_epi64(_mm_cvtsi32_si128(four)));
#elif LANES == 1
    return *flags ? then : otherwise;
#else
    typedef int64_t mask_vec __attribute__((vector_size(4 * LANES)));
    mask_vec mask = {0};
    for (int i = 0; i < DOUBLE_LANES; i++) mask[i] = flags[i];
    return (double_vec)((mask & (mask_vec)then) | (~mask & (mask_vec)otherwise));
#endif
}

#endif
