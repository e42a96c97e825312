"""The closeout checks that ask whether evidence bears on the claim. gate/demands.py lists them."""
