"""Clean and reshape baskets. A `Recipe` records how, so that other baskets get the same."""
