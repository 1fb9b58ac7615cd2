"""Holdout, K-fold, leave-one-out and the bootstrap."""
