"""From a point to the extent of the object that is there. docs/click.md gives the method."""
