"""Running a command: alone, in a shell session, as a stream or on a terminal."""
