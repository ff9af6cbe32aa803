"""The primitives behind `nn.functional`."""
