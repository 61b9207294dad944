"""What every stage passes on: sets of item ids, their labels, baskets, and counted itemsets."""
