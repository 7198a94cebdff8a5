"""Rules on their way out, as SQL, text or JSON, and on their way back in."""
