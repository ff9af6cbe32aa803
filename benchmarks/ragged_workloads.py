"""Taggers of sentences of unequal length, in the form of `workloads.py`.

minitorch gets ragged tensors. PyTorch pads each batch to its longest row, and then masks or packs it.
"""

import numpy as np

WORDS, TAGS, WIDTH = 2000, 9, 64


def sentences(torch):
    """Batches of (words, tags): 32 rows of log-normal length, about 25 in the mean and at most 160. 0 is padding."""
    chance, batches = np.random.default_rng(0), []
    for _ in range(16):
        lengths = chance.lognormal(2.9, 0.8, 32).clip(3, 160).astype(int).tolist()
        parts = [torch.tensor(chance.integers(1, top, sum(lengths))) for top in (WORDS, TAGS)]
        if hasattr(torch, "ragged"):
            batches.append([torch.RaggedTensor.from_row_lengths(part, lengths) for part in parts])
        else:
            batches.append([torch.nn.utils.rnn.pad_sequence(part.split(lengths), True) for part in parts])
    return batches


def tagger(torch, layer, on_ragged, on_padded):
    nn = torch.nn
    table, head, _ = model = nn.ModuleList([nn.Embedding(WORDS, WIDTH), nn.Linear(WIDTH, TAGS), layer])
    optimizer = torch.optim.Adam(model.parameters())

    def step(words, tags):
        optimizer.zero_grad()
        if hasattr(torch, "ragged"):
            hidden = on_ragged(table(words))
        else:
            is_real = words > 0
            hidden, tags = on_padded(table(words), is_real)[is_real], tags[is_real]
        loss = nn.functional.cross_entropy(head(hidden), tags)
        loss.backward()
        optimizer.step()
        return loss

    return step, sentences(torch)


def transformer_tagger(torch):
    """Two encoder layers with four heads."""
    layer = torch.nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, 0.0, batch_first=True)
    encoder = torch.nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    return tagger(torch, encoder, encoder, lambda x, is_real: encoder(x, src_key_padding_mask=~is_real))


def convolution_tagger(torch):
    """One convolution over five words."""
    convolve = torch.nn.Conv1d(WIDTH, WIDTH, 5, padding=2)
    return tagger(torch, convolve, convolve, lambda x, is_real: convolve((x * is_real[..., None]).mT).mT)


def lstm_tagger(torch):
    """An LSTM in both directions."""
    lstm, rnn = torch.nn.LSTM(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True), torch.nn.utils.rnn

    def on_padded(x, is_real):
        packed = rnn.pack_padded_sequence(x, is_real.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        return rnn.pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]

    return tagger(torch, lstm, lambda x: lstm(x)[0], on_padded)


WORKLOADS = [transformer_tagger, convolution_tagger, lstm_tagger]
