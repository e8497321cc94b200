"""The claim catalogue, the notebook runner, the book builder and the command line."""
