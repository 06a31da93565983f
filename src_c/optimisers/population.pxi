# Scoring many networks on one sample, for searches that use no gradient.

def population_losses(Problem problem not None, const float[:, ::1] population not None, double[::1] out not None):
    """Write to `out` (n,) the mean objective, without the decay, of each of `population` (n, n_weights)."""
    cdef Py_ssize_t member, tile
    problem.require_one_lane()
    require_size("population", population.shape[1], problem.network.n_weights)
    require_size("out", out.shape[0], population.shape[0])
    with nogil:
        for member in range(population.shape[0]):
            if problem.objective.needs_all_rows:
                out[member] = problem.whole_objective(&population[member, 0])
                continue
            out[member] = 0
            for tile in range(problem.sample.n_tiles()):
                problem.forward(&population[member, 0], tile)
                out[member] += lane_sum(problem.tile_objective(tile))
