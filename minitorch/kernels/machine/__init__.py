"""What depends on the machine and not on the mathematics: SIMD, GEMM, threads and compiling. Safe to skip."""
