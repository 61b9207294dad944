"""Every option: its declaration, how its value is read, and how it is written on a line."""
