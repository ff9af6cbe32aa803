import gc

from .cli import main

main()
gc.freeze()  # at exit, collecting what Numba loaded would take half a second
