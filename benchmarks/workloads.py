"""The training steps on which speed is judged, written against the PyTorch API.

Each workload takes the framework module and returns `(step, batches)`:
`step(*batch)` runs zero_grad, forward, backward and the optimizer, and returns the loss.
For a GPU, call it inside `with framework.device("cuda"):`.
"""

import numpy as np

BATCHES = 8


def trainer(model, optimizer, loss_of):
    def step(*batch):
        optimizer.zero_grad()
        loss = loss_of(model(*batch[:-1]), batch[-1])
        loss.backward()
        optimizer.step()
        return loss

    return step


def labelled(torch, shape, classes):
    return [(torch.randn(*shape), torch.randint(classes, shape[:1])) for _ in range(BATCHES)]


def token_pairs(torch, vocabulary, shape):
    return [(torch.randint(vocabulary, shape), torch.randint(vocabulary, shape)) for _ in range(BATCHES)]


def sequence_loss(torch):
    return lambda logits, y: torch.nn.functional.cross_entropy(logits.view(-1, logits.size(-1)), y.view(-1))


def tiny_mlp(torch):
    """A first coursework exercise, where all the time is framework overhead."""
    nn = torch.nn
    model = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 2))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    return trainer(model, optimizer, nn.CrossEntropyLoss()), labelled(torch, (32, 2), 2)


def mnist_mlp(torch):
    nn = torch.nn
    model = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10))
    optimizer = torch.optim.Adam(model.parameters())
    return trainer(model, optimizer, nn.CrossEntropyLoss()), labelled(torch, (128, 784), 10)


def mnist_cnn(torch):
    nn = torch.nn
    model = nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(32 * 7 * 7, 10),
    )  # fmt: skip
    optimizer = torch.optim.Adam(model.parameters())
    return trainer(model, optimizer, nn.CrossEntropyLoss()), labelled(torch, (64, 1, 28, 28), 10)


def char_lstm(torch):
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(65, 64)
            self.lstm = nn.LSTM(64, 128, batch_first=True)
            self.head = nn.Linear(128, 65)

        def forward(self, tokens):
            return self.head(self.lstm(self.embed(tokens))[0])

    model = Model()
    optimizer = torch.optim.Adam(model.parameters())
    return trainer(model, optimizer, sequence_loss(torch)), token_pairs(torch, 65, (32, 32))


def char_gpt(torch, width=64, heads=4, layers=4, context=32):
    nn, F = torch.nn, torch.nn.functional

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
            self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
            self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))

        def forward(self, x):
            batch, time, _ = x.shape
            parts = self.qkv(self.norm1(x)).split(width, dim=2)
            q, k, v = (part.view(batch, time, heads, -1).transpose(1, 2) for part in parts)
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + self.out(mixed.transpose(1, 2).reshape(batch, time, width))
            return x + self.mlp(self.norm2(x))

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.token, self.position = nn.Embedding(65, width), nn.Embedding(context, width)
            self.blocks = nn.Sequential(*(Block() for _ in range(layers)))
            self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, 65)

        def forward(self, tokens):
            x = self.token(tokens) + self.position(torch.arange(tokens.size(1), device=tokens.device))
            return self.head(self.norm(self.blocks(x)))

    model = Model()
    optimizer = torch.optim.AdamW(model.parameters())
    return trainer(model, optimizer, sequence_loss(torch)), token_pairs(torch, 65, (16, context))


def bigram_bag(torch, buckets=2**20):
    """The flagship model's step: sparse rows of a large table, averaged over rows of unequal length."""
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.bag = nn.EmbeddingBag(buckets, 64, mode="mean", sparse=True)
            self.head = nn.Linear(64, 150)

        def forward(self, ids, offsets):
            return self.head(self.bag(ids, offsets))

    rng = np.random.default_rng(0)
    batches = []
    for _ in range(BATCHES):
        lengths = rng.integers(3, 40, 128)
        ids = rng.zipf(1.2, lengths.sum()) % buckets * 40503 % buckets
        batches.append(tuple(map(torch.tensor, (ids, lengths.cumsum() - lengths, rng.integers(0, 150, 128)))))
    model = Model()
    optimizer = torch.optim.Adagrad(model.parameters(), lr=0.1)
    return trainer(model, optimizer, nn.CrossEntropyLoss()), batches


def physics_informed(torch):
    """Second derivatives of a small network."""
    nn = torch.nn
    net = nn.Sequential(nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1))

    def residual(x):
        x = x.clone().requires_grad_()
        (slope,) = torch.autograd.grad(net(x).sum(), x, create_graph=True)
        return slope + net(x)

    x = torch.rand(128, 1)
    return trainer(residual, torch.optim.Adam(net.parameters()), nn.MSELoss()), [(x, x.sin())]


def written_out_rnn(torch):
    """Several hundred tiny operations."""
    nn = torch.nn
    layers = nn.ModuleList([nn.Linear(16, 48), nn.Linear(48, 48), nn.Linear(48, 5)])

    def model(x):
        h = torch.zeros(len(x), 48, device=x.device)
        for t in range(x.shape[1]):
            gate = torch.sigmoid(layers[0](x[:, t]))
            h = gate * h + (1 - gate) * torch.tanh(layers[1](h))
        return layers[2](h)

    optimizer = torch.optim.RMSprop(layers.parameters(), 1e-3)
    return trainer(model, optimizer, nn.CrossEntropyLoss()), labelled(torch, (8, 30, 16), 5)


def small_resnet(torch):
    """Residual blocks with strided and 1x1 convolutions."""
    nn = torch.nn

    class Block(nn.Module):
        def __init__(self, inputs, outputs, stride):
            super().__init__()
            self.body = nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True),
                nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs),
            )  # fmt: skip
            self.skip = nn.Conv2d(inputs, outputs, 1, stride, bias=False) if stride > 1 else nn.Identity()

        def forward(self, x):
            return torch.relu(self.body(x) + self.skip(x))

    model = nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1), Block(16, 16, 1), Block(16, 32, 2), Block(32, 64, 2),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10),
    )  # fmt: skip
    optimizer = torch.optim.SGD(model.parameters(), lr=0.003, momentum=0.9, weight_decay=5e-4)
    return trainer(model, optimizer, nn.CrossEntropyLoss()), labelled(torch, (32, 3, 32, 32), 10)


def written_out_attention(torch, width=64, heads=4, context=32):
    """A transformer as a lecture writes it: a head at a time, with a mask, dropout and clipping."""
    nn = torch.nn

    class Head(nn.Module):
        def __init__(self):
            super().__init__()
            self.query, self.key, self.value = (nn.Linear(width, width // heads, bias=False) for _ in range(3))
            self.register_buffer("future", torch.ones(context, context).tril() == 0)
            self.dropout = nn.Dropout(0.1)

        def forward(self, x):
            scores = self.query(x) @ self.key(x).transpose(1, 2) * (width // heads) ** -0.5
            return self.dropout(scores.masked_fill(self.future, float("-inf")).softmax(-1)) @ self.value(x)

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.norm, self.heads = nn.LayerNorm(width), nn.ModuleList(Head() for _ in range(heads))
            self.mlp = nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
            )

        def forward(self, x):
            normed = self.norm(x)
            x = x + torch.cat([head(normed) for head in self.heads], dim=-1)
            return x + self.mlp(x)

    model = nn.Sequential(nn.Embedding(65, width), Block(), Block(), nn.Linear(width, 65))
    optimizer, loss_of = torch.optim.AdamW(model.parameters()), sequence_loss(torch)

    def step(tokens, targets):
        optimizer.zero_grad()
        loss = loss_of(model(tokens), targets)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return loss

    return step, token_pairs(torch, 65, (16, context))


WORKLOADS = [
    tiny_mlp, mnist_mlp, mnist_cnn, char_lstm, char_gpt, bigram_bag,
    physics_informed, written_out_rnn, small_resnet, written_out_attention,
]  # fmt: skip
DENSE = [workload for workload in WORKLOADS if workload is not bigram_bag]
