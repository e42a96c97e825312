"""Which tasks a change closes, and whether their proof holds."""
