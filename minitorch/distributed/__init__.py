"""One program run as several processes, called ranks: `mpiexec -n 2 python train.py`. Needs the `mpi` extra.

`_job` joins the ranks and keeps them in step, `_arrays` moves arrays between them, and `collectives` is the same for
tensors, under PyTorch's names.
"""

from ..backend.namespaces import publish as _publish
from .collectives import *
from .process_group import *

_publish(__name__)
