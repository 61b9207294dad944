"""From itemsets to rules: generate them, measure them, and filter them."""
