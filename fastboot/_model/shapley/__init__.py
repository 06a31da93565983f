"""Shapley values of a model's columns."""
