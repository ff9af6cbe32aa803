"""PyTorch's model hub, which minitorch does without. It also stands for `utils.model_zoo`."""

from ..backend.namespaces import publish
from ..backend.unsupported import unsupported

__all__ = ["download_url_to_file", "load", "load_state_dict_from_url", "load_url"]

load = unsupported("hub.load", "Define the model in your program, and load its weights with load(path).")
load_state_dict_from_url = unsupported("hub.load_state_dict_from_url", "Download the file, and use load(path).")
load_url = unsupported("model_zoo.load_url", "Download the file, and use load(path).")
download_url_to_file = unsupported("hub.download_url_to_file", "Use urllib.request.urlretrieve(url, path).")

publish(__name__)
