"""Plain `nn.Module`s, which know nothing of files or Lightning, and the heads that read their outputs."""
