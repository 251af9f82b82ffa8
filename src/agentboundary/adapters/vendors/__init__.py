"""The built-in adapters. adapters/<vendor>/mapping.md gives the rules of each."""
