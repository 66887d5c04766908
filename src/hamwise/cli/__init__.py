"""Arguments and printing, a file a command."""
