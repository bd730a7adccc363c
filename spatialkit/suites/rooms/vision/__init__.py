"""The vision world: renderers and the objects that they draw."""
