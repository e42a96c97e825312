"""Commands and hook entry points. Nothing else prints or exits."""
