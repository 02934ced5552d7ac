"""How good a classifier is, for people and for programs. It needs no training extra."""
