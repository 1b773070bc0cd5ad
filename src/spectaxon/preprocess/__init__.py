"""Steps on batched tensors, on any device. No step lets a masked value reach its result."""
