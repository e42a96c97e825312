"""Code that is copied beside a run and loaded by the project's own test runner."""
