"""Put rules to use: recommend items, and evaluate rules on other baskets."""
