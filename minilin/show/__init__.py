"""Results for people: the summary and the charts."""
