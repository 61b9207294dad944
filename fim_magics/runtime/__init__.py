"""Compiling, threads, interrupts, limits and progress."""
