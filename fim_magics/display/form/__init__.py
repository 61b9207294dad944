"""The form in which a user says how a table is to be read."""
