from fastboot._families.scikit_learn.adapter import TableAdapter as Feed  # noqa: F401  # TRANSITIONAL
