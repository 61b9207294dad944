"""Put the findings to use: highlights, families, recommendations, and tests on other baskets."""
