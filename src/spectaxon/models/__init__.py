"""Plain `nn.Module`s, which know nothing of files, taxonomies or Lightning."""
