"""Take a frame or an array of any library apart into columns of numbers, categories and times."""
