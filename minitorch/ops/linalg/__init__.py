"""Linear algebra, and the Fourier transform."""
