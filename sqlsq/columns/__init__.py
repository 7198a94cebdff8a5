"""Which columns a run may use: roles, identifiers and allowed values."""
