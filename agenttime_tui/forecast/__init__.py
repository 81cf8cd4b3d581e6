"""Compares a live run with history, and forecasts its end. Pure functions."""
