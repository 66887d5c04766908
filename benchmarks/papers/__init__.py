"""Both papers' experiments on the public corpora, with each claim beside what we measure."""
