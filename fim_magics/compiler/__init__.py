"""Kernels: functions that are interpreted while their work is small, and then compiled by Numba."""
