# The deviance of a count or an amount, on a log link.

# No output counts for more, so that its exponential stays finite.
cdef float HIGHEST_LOG = 30


cdef class Deviance(RowLoss):
    """Half the Tweedie deviance of `power` 1 (Poisson), 1.5 or 2 (gamma). Targets are multiples of their mean.

    With exposure, a target is the rate, and its row's weight has the factor exposure^(2 - power). That is the same
    loss as with log exposure as an offset.
    """

    cdef float power

    def __cinit__(self, Sample sample not None, float power):
        require(sample.link == LOG, "a deviance needs a log link")
        require(power in (1, 1.5, 2), "the power must be 1, 1.5 or 2")
        self.power, self.longest_step = power, 2

    cdef vec row_loss(self, vec output, vec target, vec* slope) noexcept nogil:
        cdef vec log_mean = at_most(at_least(output, splat(-HIGHEST_LOG)), splat(HIGHEST_LOG))
        cdef vec positive = at_least(target, splat(1e-30)), expected = splat(1), observed = target
        if self.power == 1:
            expected = vec_exp(log_mean)
        elif self.power == 2:
            observed = target * vec_exp(-log_mean)
        else:
            expected = vec_exp(splat(0.5) * log_mean)
            observed = target / expected
        slope[0] = expected - observed
        if self.gradient_only:
            return expected + observed
        if self.power == 1:
            return slope[0] + target * (vec_log(positive) - log_mean)
        if self.power == 2:
            return log_mean - vec_log(positive) - slope[0]
        return splat(2) * (expected + observed) - splat(4) * target * vec_inverse_root(positive)

    cdef void hessians(self, const vec* outputs, const vec* weights, const vec* deltas, vec* out) noexcept nogil:
        cdef vec expected
        cdef Py_ssize_t v
        for v in range(TILE):
            expected = vec_exp(splat(2 - self.power) * at_most(outputs[v], splat(HIGHEST_LOG)))
            out[v] = at_least(weights[v] * expected - splat(self.power - 1) * deltas[v], splat(0))
