/* A vector of bytes, for rows on their way through a tree. Compilers do not reliably find `after_split` by themselves. */
#ifndef FASTBOOT_BYTES_H
#define FASTBOOT_BYTES_H

#include "vector.h"

#if LANES == 1
typedef uint8_t byte_vec;
typedef uint8_t bit_vec;
#else
typedef uint8_t byte_vec __attribute__((vector_size(4 * LANES), may_alias));
/* The same bytes, for shifts, which x86 has only for wider lanes. */
typedef uint32_t bit_vec __attribute__((vector_size(4 * LANES), may_alias));
#endif

#define BYTE_LANES ((int)sizeof(byte_vec))

/* `leaves`, but `leaf` where that is `parent` and the bin is above `highest`. */
static inline byte_vec after_split(byte_vec leaves, uint8_t parent, byte_vec bins, uint8_t highest, uint8_t leaf) {
#if LANES == 16 && defined(__AVX512BW__)
    __mmask64 is_high = _mm512_cmpgt_epu8_mask((__m512i)bins, _mm512_set1_epi8(highest));
    __mmask64 moves = _mm512_mask_cmpeq_epu8_mask(is_high, (__m512i)leaves, _mm512_set1_epi8(parent));
    return (byte_vec)_mm512_mask_mov_epi8((__m512i)leaves, moves, _mm512_set1_epi8(leaf));
#elif LANES == 1
    return (leaves == parent) & (bins > highest) ? leaf : leaves;
#else
    return leaves ^ ((byte_vec)(leaves == parent) & ~(byte_vec)(bins <= highest) & (uint8_t)(parent ^ leaf));
#endif
}

#endif
