"""Cases with the answers that PyTorch and TensorFlow gave to them."""
