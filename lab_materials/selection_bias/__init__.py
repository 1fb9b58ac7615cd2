"""Features chosen before cross-validation."""
