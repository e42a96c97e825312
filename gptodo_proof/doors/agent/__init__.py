"""The hooks that coding agents fire, and their installation."""
