"""Runs commands against a real codebase, under path rules that the kernel enforces."""
