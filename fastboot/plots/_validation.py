column_drift = decision_curve = subgroup_scores = None
