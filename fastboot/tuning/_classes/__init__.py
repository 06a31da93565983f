"""The parts of `tune` that only an outcome with a `Decision` meets: prevalence, class mixes and decision rules."""
