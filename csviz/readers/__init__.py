"""From bytes to tables, data sets and cost sheets."""
