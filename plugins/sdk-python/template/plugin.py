"""The actions of __NAME__."""

from planhost import Failure, Plugin, setting

plugin = Plugin("__NAME__", version="0.1.0", description="Greets people.")


@plugin.action("pure", output="greeting")
def greet(name: str) -> str:
    """Greets someone by name.

    Args:
        name: Who to greet.

    Returns:
        One friendly sentence.
    """
    if not name.strip():
        raise Failure("empty-name", "there is no one to greet")
    return f"{setting('salutation') or 'Hello'}, {name}!"
