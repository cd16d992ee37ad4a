"""What an audit returns, in words and in pictures."""
