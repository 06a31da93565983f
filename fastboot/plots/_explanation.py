column_importance = effect_curve = None
