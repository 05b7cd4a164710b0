"""Ways to turn eigenpurposes into eigenbehaviors."""
