"""More training steps, in the form of `workloads.py`, to check that tuning on those carries over to other models."""


def trainer(optimizer, loss_of, batches):
    def step(*batch):
        optimizer.zero_grad()
        loss = loss_of(*batch)
        loss.backward()
        optimizer.step()
        return loss

    return step, batches


def gru_tagger(torch):
    nn = torch.nn
    embed, gru, head = layers = nn.ModuleList([nn.Embedding(500, 48), nn.GRU(48, 96, 2), nn.Linear(96, 12)])

    def loss_of(words, tags):
        return nn.functional.cross_entropy(head(gru(embed(words))[0]).flatten(0, 1), tags.flatten())

    batches = [(torch.randint(500, (25, 24)), torch.randint(12, (25, 24))) for _ in range(4)]
    return trainer(torch.optim.Adam(layers.parameters()), loss_of, batches)


def colour_cnn(torch):
    nn = torch.nn
    model = nn.Sequential(
        nn.Conv2d(3, 12, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(12, 24, 5), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(600, 120), nn.ReLU(), nn.Linear(120, 10),
    )  # fmt: skip
    batches = [(torch.randn(32, 3, 32, 32), torch.randint(10, (32,))) for _ in range(4)]
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    return trainer(optimizer, lambda x, y: nn.functional.cross_entropy(model(x), y), batches)


def autoencoder(torch):
    nn = torch.nn
    model = nn.Sequential(
        nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 16), nn.ReLU(),
        nn.Linear(16, 128), nn.ReLU(), nn.Linear(128, 784), nn.Sigmoid(),
    )  # fmt: skip
    batches = [(torch.rand(100, 784),) for _ in range(4)]
    return trainer(torch.optim.Adam(model.parameters()), lambda x: nn.functional.mse_loss(model(x), x), batches)


def written_out_rnn(torch, width=48):
    shapes = (10, width), (width, width), (width,), (width, 1)
    inward, around, bias, outward = weights = [(torch.randn(shape) * 0.1).requires_grad_() for shape in shapes]

    def loss_of(inputs, target):
        hidden = torch.zeros(len(target), width)
        for time in range(inputs.size(1)):
            hidden = torch.tanh(inputs[:, time] @ inward + hidden @ around + bias)
        return ((hidden @ outward - target) ** 2).mean()

    batches = [(torch.randn(16, 40, 10), torch.randn(16, 1)) for _ in range(4)]
    return trainer(torch.optim.SGD(weights, lr=0.01), loss_of, batches)


def physics_informed(torch):
    nn, grad = torch.nn, torch.autograd.grad
    model = nn.Sequential(
        nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1)
    )

    def loss_of(points):
        x = points.clone().requires_grad_()
        u = model(x)
        (slope,) = grad(u, x, torch.ones_like(u), create_graph=True)
        (curve,) = grad(slope, x, torch.ones_like(u), create_graph=True)
        return ((curve + 4 * u) ** 2).mean() + ((model(torch.zeros(1, 1)) - 1) ** 2).mean()

    return trainer(torch.optim.Adam(model.parameters()), loss_of, [(torch.rand(200, 1),) for _ in range(4)])


WORKLOADS = [gru_tagger, colour_cnn, autoencoder, written_out_rnn, physics_informed]
