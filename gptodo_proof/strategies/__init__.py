"""Evidence in, Outcome out."""
