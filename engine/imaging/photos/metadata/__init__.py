"""A photo's metadata. Only what is listed as safe is read, because the rest can hide a copy of the unedited picture."""
