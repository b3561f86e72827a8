"""How good a page is: the built-in predictor, and every other method of scoring."""
