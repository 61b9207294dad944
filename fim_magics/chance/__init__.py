"""What chance would give. Every measure and finding that speaks of chance asks here."""
