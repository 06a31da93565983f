/* Elementary functions on vectors. The coefficients are minimax fits; the tests hold each to 1e-6. */
#ifndef FASTBOOT_VECTOR_MATH_H
#define FASTBOOT_VECTOR_MATH_H

#include "vector.h"

static inline vec vec_abs(vec x) { return from_bits(bits_of(x) & 0x7fffffff); }

/* 1 where two class numbers agree, else 0. */
static inline vec is_class(vec targets, float number) {
    return if_greater(vec_abs(targets - number), splat(0.5f), splat(0.0f), splat(1.0f));
}

/* A ratio of polynomials, which needs one division and no exp. Past 8, tanh is within 3e-7 of 1. */
static inline vec vec_tanh(vec x) {
    x = at_most(at_least(x, splat(-8.0f)), splat(8.0f));
    vec s = x * x;
    vec top = ((4.647189849e+01f * s + 1.199987084e+04f) * s + 5.256014656e+05f) * s + 4.066339553e+06f;
    /* Its first coefficient is 1, which makes an addition of a multiply-add. */
    vec bottom = (((s + 9.705106059e+02f) * s + 9.684216252e+04f) * s + 1.881043393e+06f) * s + 4.066340145e+06f;
    return x * top / bottom;
}

/* exp(x) for x <= 0. The floor of -40 only saves time: it keeps products clear of subnormal numbers. */
static inline vec vec_exp(vec x) {
    /* Adding 1.5 * 2^23 rounds to a whole number, which then sits in the low bits. */
    const float rounder = 12582912.0f;
    x = at_least(x, splat(-40.0f));
    vec shifted = x * 1.44269504089f + rounder;
    vec power = shifted - rounder;
    /* log 2 in two parts, the first exact in 9 bits, so that the remainder keeps its digits. */
    vec r = (x - power * 0.693359375f) + power * 2.12194440e-4f;
    vec tail = (((0.0013814613f * r + 0.0083687101f) * r + 0.0416683874f) * r + 0.1666652069f) * r + 0.4999999345f;
    return (tail * (r * r) + r + 1.0f) * from_bits(((bits_of(shifted) + 127) & 0xff) << 23);
}

/* log(1 + x) for x in [0, 1], as 2 atanh(x / (2 + x)). */
static inline vec vec_log1p(vec x) {
    vec z = x / (2.0f + x);
    vec s = z * z;
    return z * ((((0.2819146888f * s + 0.2795768584f) * s + 0.4002511261f) * s + 0.666663102f) * s + 2.0f);
}

/* log(x) for positive normal x. */
static inline vec vec_log(vec x) {
    /* The exponent's bits, placed in the low bits of 2^23, read as 2^23 + 127 + exponent. */
    vec exponent = from_bits((bits_of(x) >> 23) | 0x4b000000) - (8388608.0f + 127.0f);
    vec mantissa = from_bits((bits_of(x) & 0x007fffff) | 0x3f800000);
    return exponent * 0.69314718056f + vec_log1p(mantissa - 1.0f);
}

/* 1 / sqrt(x) for positive normal x, to 5e-6: two of Newton's steps from a guess that halves the exponent.
 * It is quicker than a root and a division, and the processors' own estimates differ from maker to maker. */
static inline vec vec_inverse_root(vec x) {
    vec half = 0.5f * x, y = from_bits(0x5f375a86 - ((bits_of(x) & 0x7fffffff) >> 1));
    y = y * (1.5f - half * y * y);
    return y * (1.5f - half * y * y);
}

/* The logistic function, accurate in relative terms far into its lower tail. */
static inline vec vec_logistic(vec x) {
    vec tail = vec_exp(-vec_abs(x));
    return if_greater(x, splat(0.0f), splat(1.0f), tail) / (1.0f + tail);
}

#endif
