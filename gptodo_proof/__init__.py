"""A closeout gate for git-tracked markdown tasks."""
