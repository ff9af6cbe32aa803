"""The writer of event files, which hands tensors to tensorboardX as arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from typing import Any, Self

from ..._tensor import Tensor
from ...backend import dtypes
from ...backend.extras import require
from ...backend.nests import map_leaves

__all__ = ["SummaryWriter"]


def _as_array(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    return (value.float() if value.dtype is dtypes.bfloat16 else value).numpy(force=True)


def _forwarded(name: str, summary: str) -> Callable[..., None]:
    def method(self: SummaryWriter, *args: Any, **named: Any) -> None:
        getattr(self._writer, name)(*map_leaves(_as_array, args), **map_leaves(_as_array, named))

    method.__name__, method.__doc__ = name, summary
    return method


class SummaryWriter:
    """Writes events into `log_dir`, by default a new folder under `runs/`. View them with `tensorboard --logdir`."""

    def __init__(
        self,
        log_dir: str | os.PathLike[str] | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: int = 120,
        filename_suffix: str = "",
    ) -> None:
        library = require("tensorboardX", "tensorboard", "SummaryWriter")
        folder = os.fspath(log_dir) if log_dir else None
        self._writer = library.SummaryWriter(folder, comment, purge_step, max_queue, flush_secs, filename_suffix)
        self.log_dir: str = self._writer.logdir

    add_scalar = _forwarded("add_scalar", "Log `(tag, scalar_value, global_step)`.")
    add_scalars = _forwarded("add_scalars", "Log `(main_tag, tag_scalar_dict, global_step)`, as curves of one chart.")
    add_histogram = _forwarded("add_histogram", "Log `(tag, values, global_step)`.")
    add_image = _forwarded("add_image", "Log `(tag, img_tensor, global_step)`. `dataformats` defaults to 'CHW'.")
    add_images = _forwarded("add_images", "Log `(tag, img_tensor, global_step)`. `dataformats` defaults to 'NCHW'.")
    add_figure = _forwarded("add_figure", "Log `(tag, figure, global_step)`, for a Matplotlib figure.")
    add_text = _forwarded("add_text", "Log `(tag, text_string, global_step)`.")
    add_audio = _forwarded("add_audio", "Log `(tag, snd_tensor, global_step, sample_rate)`.")
    add_video = _forwarded("add_video", "Log `(tag, vid_tensor, global_step, fps)`.")
    add_embedding = _forwarded("add_embedding", "Log `(mat, metadata, label_img, global_step)` for the projector.")
    add_pr_curve = _forwarded("add_pr_curve", "Log `(tag, labels, predictions, global_step)`: precision by recall.")
    add_custom_scalars = _forwarded("add_custom_scalars", "Group logged scalars into the charts of `(layout)`.")
    flush = _forwarded("flush", "Write the waiting events to disk.")
    close = _forwarded("close", "Flush, and close the files.")

    def add_hparams(
        self,
        hparam_dict: dict[str, Any],
        metric_dict: dict[str, Any],
        *,
        run_name: str | None = None,
        global_step: int | None = None,
    ) -> None:
        """Log a run's settings beside its results."""
        self._writer.add_hparams(hparam_dict, map_leaves(_as_array, metric_dict), run_name, global_step)

    def add_graph(
        self, model: object, input_to_model: object = None, verbose: bool = False, use_strict_trace: bool = True
    ) -> None:
        """Warn, and log nothing: TensorBoard's graphs come from TorchScript."""
        warnings.warn("add_graph() logs nothing in minitorch. minitorch.debug.draw(loss) shows a graph.", stacklevel=2)

    def get_logdir(self) -> str:
        """The folder that is written to."""
        return self.log_dir

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
