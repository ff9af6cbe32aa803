"""What can be wrong with a checkpoint."""

import pickle


class CheckpointError(RuntimeError, pickle.UnpicklingError):
    """A file could not be loaded. PyTorch raises one base class or the other, so handlers for both catch this."""


class NotACheckpointError(CheckpointError):
    """The file is of some other kind."""


class TruncatedCheckpointError(CheckpointError, EOFError):
    """The file is empty, or its end is missing."""


class DamagedCheckpointError(CheckpointError):
    """The file fails a checksum, or its parts contradict each other."""


class UnsupportedCheckpointError(CheckpointError):
    """The file needs a newer format version, or a dtype, layout, class or device that is not available."""


class UnsafeCheckpointError(CheckpointError):
    """The file asks to run something that is not on the allow-list."""


def damaged(finding: str) -> DamagedCheckpointError:
    """The error for a file in which `finding` was seen."""
    return DamagedCheckpointError(f"The checkpoint is damaged: {finding}. Copy it again, or use an earlier one.")


def truncated(finding: str) -> TruncatedCheckpointError:
    """The error for a file that stops too soon."""
    return TruncatedCheckpointError(
        f"The checkpoint is cut short: {finding}. A download or copy may not have finished. "
        "If you passed a buffer that was just written, call .seek(0) on it first."
    )


_SIGNATURES = {
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull` to get the real file",
    b"<": "a web page. The download probably returned an error or a login form",
    b"\x1f\x8b": "a gzip file. Unpack it, or pass gzip.open(path)",
    b"\x93NUMPY": "a NumPy array. Use minitorch.from_numpy(numpy.load(path))",
    b"\x89HDF": "an HDF5 file, such as Keras writes. Read it with h5py",
    b"\x80": "a plain pickle. If you trust it, read it with pickle.load",
}


def foreign(head: bytes) -> NotACheckpointError:
    """The error for a file that begins with `head`, saying what it seems to be."""
    if head[4:9] == b"\0\0\0\0{":
        guess = "a safetensors file. Use minitorch.serialization.safetensors.load_file"
    else:
        guesses = (guess for signature, guess in _SIGNATURES.items() if head.lstrip().startswith(signature))
        guess = next(guesses, f"some other kind of file: it begins with {head[:16]!r}. Check the path")
    return NotACheckpointError(f"This is not a checkpoint written by minitorch.save or torch.save. It is {guess}.")
