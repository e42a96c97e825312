"""Test runners and other checking tools: how to find, recognise, prepare and read them.

To add a runner, subclass `base.Runner` in a file of its own and list it in `table.RUNNERS`.

Every check imports every runner. So patterns here are strings, which `re` compiles on first use,
and parsers are imported where they are needed.
"""
