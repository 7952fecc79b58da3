"""Corpora of real clips, and the labelled mixtures made from them."""
