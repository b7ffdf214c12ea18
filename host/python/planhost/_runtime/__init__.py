"""The threads and event loops between a program and its native host."""
