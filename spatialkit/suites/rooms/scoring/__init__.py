"""From a rooms record to its table rows."""
