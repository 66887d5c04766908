"""Çıltık and Güngör's word n-gram models (Pattern Recognition Letters 29, 2008)."""
