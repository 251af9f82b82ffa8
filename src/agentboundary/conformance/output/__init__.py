"""Shows a run: on a terminal, or as JUnit XML."""
