# Built for the baseline, and asked before any variant is imported: a variant's start-up code already
# uses its own instructions.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    /* The builtin also asks whether the system saves the wide registers. */
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512bw"))
    """
    bint HAS_AVX2
    bint HAS_AVX512


def supported():
    """The variants that this processor can run, whether or not they are built, the preferred one first."""
    runs = {"avx512": HAS_AVX512, "avx2": HAS_AVX2, "baseline": True, "scalar": True, "portable16": True}
    return [name for name in runs if runs[name]]
