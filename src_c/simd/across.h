/* Moving numbers across the lanes of LANES vectors at once. Both functions make log2(LANES) rounds, in each of which
 * two neighbouring vectors give one of their even lanes and one of their odd ones. */
#ifndef FASTBOOT_ACROSS_H
#define FASTBOOT_ACROSS_H

#include <stddef.h>

#include "vector.h"

enum { ROUNDS = LANES == 16 ? 4 : LANES == 8 ? 3 : LANES == 4 ? 2 : 0 };

/* On x86 the first two rounds stay within groups of four lanes, and the later ones move whole groups. That is quicker,
 * and leaves every number in the same place at the end. */
static inline vec unzip(vec a, vec b, int odd, int round) {
#if LANES == 16 && defined(__AVX512F__)
    if (round < 2) return odd ? _mm512_shuffle_ps(a, b, 0xdd) : _mm512_shuffle_ps(a, b, 0x88);
    return odd ? _mm512_shuffle_f32x4(a, b, 0xdd) : _mm512_shuffle_f32x4(a, b, 0x88);
#elif LANES == 8 && defined(__AVX__)
    if (round < 2) return odd ? _mm256_shuffle_ps(a, b, 0xdd) : _mm256_shuffle_ps(a, b, 0x88);
    return odd ? _mm256_permute2f128_ps(a, b, 0x31) : _mm256_permute2f128_ps(a, b, 0x20);
#elif LANES == 4
    return odd ? (vec){a[1], a[3], b[1], b[3]} : (vec){a[0], a[2], b[0], b[2]};
#else
    union { vec whole[2]; float lanes[2 * LANES]; } from = {{a, b}}, to = from;
    for (int i = 0; i < LANES; i++) to.lanes[i] = from.lanes[2 * i + odd];
    return to.whole[0];
#endif
}

/* Lane i of the result is the sum of the lanes of x[i]. */
static inline vec lane_sums(const vec *x) {
    vec sums[LANES];
    for (int i = 0; i < LANES; i++) sums[i] = x[i];
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < LANES >> (round + 1); i++)
            sums[i] = unzip(sums[2 * i], sums[2 * i + 1], 0, round) + unzip(sums[2 * i], sums[2 * i + 1], 1, round);
    return sums[0];
}

/* out[column * step + row] = source[row * source_step + column], for a square of LANES. Neither need be aligned. */
static inline void transpose_square(const float *source, ptrdiff_t source_step, float *out, ptrdiff_t step) {
    vec rows[ROUNDS + 1][LANES];
    for (int i = 0; i < LANES; i++) memcpy(&rows[0][i], source + i * source_step, sizeof(vec));
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < LANES / 2; i++) {
            rows[round + 1][i] = unzip(rows[round][2 * i], rows[round][2 * i + 1], 0, round);
            rows[round + 1][LANES / 2 + i] = unzip(rows[round][2 * i], rows[round][2 * i + 1], 1, round);
        }
    for (int i = 0; i < LANES; i++) memcpy(out + i * step, &rows[ROUNDS][i], sizeof(vec));
}

#endif
