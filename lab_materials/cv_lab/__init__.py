"""Cross-validation in six parts."""
