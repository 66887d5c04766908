"""Wire formats, as parsers without I/O."""
