"""Words and letters, with no knowledge of mail."""
