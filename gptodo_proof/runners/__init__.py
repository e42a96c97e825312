"""Test runners' reports, read into the model."""
