"""One turn of the Stop hook: the agent's claims, its packets and the tasks that it closed."""
