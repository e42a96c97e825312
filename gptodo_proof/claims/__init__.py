"""An agent's words in, Evidence out."""
