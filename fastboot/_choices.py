"""The words that options take, and the defaults that a command's help shows.

They lie apart from the code that acts on them, so that flags can be parsed before NumPy is imported.
"""

TASKS = ("auto", "classification", "regression", "count", "amount", "survival")
COPIES = ("auto", "together", "apart")

ACTIVATIONS = ("tanh", "logistic", "relu")
DEFAULT_HIDDEN, DEFAULT_ACTIVATION, DEFAULT_DECAY = (8,), "tanh", 1.0
DECISIONS = ("auto", "min_risk", "tuned", "uncorrected")

EFFORT_NAMES = ("quick", "normal", "thorough")
# In `tune`, a blend is judged on folds, and a plain model on bootstrap resamples.
FINAL_RESAMPLES = 100

MOST_EXPLAINED_ROWS = 10_000
HIGHER, LOWER = "higher", "lower"
PERIODS = ("day", "week", "month", "quarter", "year")

STABILITY_RESAMPLES = 200
# The number of stratified folds, and of their repeats.
CURVE_FOLDS, PERMUTATION_FOLDS = (10, 5), (5, 1)
PERMUTE = ("auto", "within", "between")
SYMMETRY_TRAINERS = ("conjugate-gradient", "lbfgs", "backprop", "noise")
