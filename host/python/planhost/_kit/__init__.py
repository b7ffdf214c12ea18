"""Links to the parts of the plugin kit that need no component, so that a type hint means the same in both."""
