"""From a function's type hints to its ports, and from its values to the host's."""
