"""One module for each family of file formats. Each reader returns a `Decoded`."""
