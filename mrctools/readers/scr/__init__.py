"""SCR, which chooses among candidates by hopping between sentences."""
