"""What the four methods share. Nothing here is public unless the API reference lists it."""
