"""`Model.recalibrate`: moving a finished model to a new population."""
