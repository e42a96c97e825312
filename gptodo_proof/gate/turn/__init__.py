"""Judging the end of an agent's turn: its claims, its packets and the tasks it closed."""
