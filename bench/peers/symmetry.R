# The symmetry experiment at 64 draws with nnet. Each line read asks for that many networks a mix, and
# is answered with the mean errors at each mix, so that R's start-up is outside the timing.
library(nnet)
patterns <- as.matrix(expand.grid(rep(list(0:1), 6)))
symmetric <- apply(patterns, 1, function(bits) all(bits == rev(bits)))
set.seed(0)

errors <- function(mix) {
  rows <- c(sample(which(symmetric), mix, TRUE), sample(which(!symmetric), 64 - mix, TRUE))
  counts <- tabulate(rows, 64)
  drawn <- counts > 0
  net <- nnet(patterns[drawn, ], as.numeric(symmetric[drawn]), counts[drawn],
              size = 6, entropy = TRUE, abstol = 0.3, maxit = 200, trace = FALSE)
  wrong <- (predict(net, patterns)[, 1] > 0.5) != symmetric
  if (any(wrong[drawn])) NA else sum(wrong)
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  cat(sapply(seq(4, 60, 4), function(mix) mean(replicate(as.integer(line), errors(mix)), na.rm = TRUE)), "\n")
  flush(stdout())
}
