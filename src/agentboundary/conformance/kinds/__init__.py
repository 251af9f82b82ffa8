"""One module for each kind of scenario. Its `play` asks the implementation and yields what was wrong."""
