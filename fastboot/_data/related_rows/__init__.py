"""Rows that are not independent: duplicates, repeated subjects, series, and rows that SMOTE made."""
