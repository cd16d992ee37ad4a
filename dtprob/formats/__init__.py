"""Trees as text, JSON, pictures and queries."""
