"""The built-in suites, a folder each. They are loaded by name, as a plug-in is."""
