"""From a user's columns to a model's inputs: levels, indicators of missing cells, and the cycles of dates."""
