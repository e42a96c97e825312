"""The closeout checks, which ask whether evidence bears on the claim."""
