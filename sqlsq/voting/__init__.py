"""From the rules that hold for a row to its verdict, in SQL."""
