"""Defences against appended phrases, and how well they hold."""
