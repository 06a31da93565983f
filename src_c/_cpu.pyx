# Built for the baseline, and asked before any variant is imported: a variant's start-up code already
# uses its own instructions.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    /* The builtin also asks whether the system saves the wide registers. */
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #else
    #define HAS_AVX2 0
    #endif
    """
    bint HAS_AVX2


def supported():
    """The variants that this processor can run, fastest first."""
    return ["avx2", "baseline"] if HAS_AVX2 else ["baseline"]
