"""What everything builds on: errors, events, options, and values as people read them."""
