"""What real_fixes.py replays: the projects, their commits, and ways to break them."""
