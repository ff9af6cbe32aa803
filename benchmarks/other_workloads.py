"""Held-out training steps, in the form of `workloads.py`, to check that tuning on those carries over to other models.

They say so only for as long as nothing is tuned on them, so do not profile them. The file imports nothing, so that it
can also be run by its path.
"""

BATCHES = 4


def trainer(optimizer, loss_of):
    def step(*batch):
        optimizer.zero_grad()
        loss = loss_of(*batch)
        loss.backward()
        optimizer.step()
        return loss

    return step


def variational_autoencoder(torch, latent=20):
    nn, F = torch.nn, torch.nn.functional

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.encoder = nn.Sequential(nn.Flatten(), nn.Linear(784, 400), nn.ReLU())
            self.mean, self.log_variance = nn.Linear(400, latent), nn.Linear(400, latent)
            self.decoder = nn.Sequential(nn.Linear(latent, 400), nn.ReLU(), nn.Linear(400, 784), nn.Sigmoid())

        def forward(self, images):
            hidden = self.encoder(images)
            mean, log_variance = self.mean(hidden), self.log_variance(hidden)
            code = mean + torch.exp(0.5 * log_variance) * torch.randn_like(mean)
            return self.decoder(code).view_as(images), mean, log_variance

    def loss_of(images):
        decoded, mean, log_variance = model(images)
        divergence = 0.5 * torch.sum(mean.pow(2) + log_variance.exp() - log_variance - 1)
        return (F.binary_cross_entropy(decoded, images, reduction="sum") + divergence) / len(images)

    model = Model()
    batches = [(torch.rand(100, 1, 28, 28),) for _ in range(BATCHES)]
    return trainer(torch.optim.Adam(model.parameters()), loss_of), batches


def dcgan(torch, latent=50):
    nn = torch.nn
    generator = nn.Sequential(
        nn.ConvTranspose2d(latent, 24, 7, bias=False), nn.BatchNorm2d(24), nn.ReLU(),
        nn.ConvTranspose2d(24, 12, 4, 2, 1, bias=False), nn.BatchNorm2d(12), nn.ReLU(),
        nn.ConvTranspose2d(12, 1, 4, 2, 1), nn.Tanh(),
    )  # fmt: skip
    discriminator = nn.Sequential(
        nn.Conv2d(1, 12, 4, 2, 1), nn.LeakyReLU(0.2),
        nn.Conv2d(12, 24, 4, 2, 1, bias=False), nn.BatchNorm2d(24), nn.LeakyReLU(0.2),
        nn.Conv2d(24, 1, 7), nn.Flatten(0),
    )  # fmt: skip
    criterion = nn.BCEWithLogitsLoss()

    def generator_loss(fake):
        verdicts = discriminator(fake)
        return criterion(verdicts, torch.ones_like(verdicts))

    def discriminator_loss(real, fake):
        on_real, on_fake = discriminator(real), discriminator(fake)
        return criterion(on_real, torch.ones_like(on_real)) + criterion(on_fake, torch.zeros_like(on_fake))

    train_generator = trainer(torch.optim.Adam(generator.parameters(), 2e-4, (0.5, 0.999)), generator_loss)
    train_discriminator = trainer(torch.optim.Adam(discriminator.parameters(), 2e-4, (0.5, 0.999)), discriminator_loss)

    def step(real):
        fake = generator(torch.randn(len(real), latent, 1, 1, device=real.device))
        return train_discriminator(real, fake.detach()).detach() + train_generator(fake).detach()

    return step, [(torch.rand(32, 1, 28, 28) * 2 - 1,) for _ in range(BATCHES)]


def unet(torch):
    nn, F = torch.nn, torch.nn.functional

    def double_conv(inputs, outputs):
        return nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(2, outputs), nn.SiLU(),
            nn.Conv2d(outputs, outputs, 3, padding=1), nn.GroupNorm(2, outputs), nn.SiLU(),
        )  # fmt: skip

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.down = nn.ModuleList([double_conv(3, 10), double_conv(10, 20)])
            self.bottom = double_conv(20, 40)
            self.up = nn.ModuleList([double_conv(40 + 20, 20), double_conv(20 + 10, 10)])
            self.head = nn.Conv2d(10, 1, 1)

        def forward(self, x):
            skips = []
            for block in self.down:
                skips.append(block(x))
                x = F.max_pool2d(skips[-1], 2)
            x = self.bottom(x)
            for block in self.up:
                x = block(torch.cat([F.interpolate(x, scale_factor=2, mode="bilinear"), skips.pop()], dim=1))
            return self.head(x)

    def loss_of(images, masks):
        logits = model(images)
        found = logits.sigmoid()
        dice = (2 * (found * masks).sum() + 1) / (found.sum() + masks.sum() + 1)
        return F.binary_cross_entropy_with_logits(logits, masks) + 1 - dice

    model = Model()
    batches = [(torch.randn(4, 3, 40, 40), (torch.rand(4, 1, 40, 40) > 0.7).float()) for _ in range(BATCHES)]
    return trainer(torch.optim.AdamW(model.parameters(), lr=3e-4), loss_of), batches


def graph_convolution(torch, nodes=1200, edges=5000):
    nn, F = torch.nn, torch.nn.functional

    class Layer(nn.Module):
        def __init__(self, inputs, outputs):
            super().__init__()
            self.linear = nn.Linear(inputs, outputs)

        def forward(self, x, source, target, weights):
            x = self.linear(x)
            return torch.zeros_like(x).index_add(0, target, x[source] * weights.unsqueeze(1))

    def loss_of(features, source, target, weights, known, labels):
        hidden = F.dropout(F.relu(first(features, source, target, weights)), 0.5)
        return F.nll_loss(F.log_softmax(second(hidden, source, target, weights), dim=1)[known], labels)

    first, second = layers = nn.ModuleList([Layer(300, 24), Layer(24, 7)])
    pairs, loops = torch.randint(nodes, (2, edges)), torch.arange(nodes).repeat(2, 1)
    source, target = torch.cat([pairs, pairs.flip(0), loops], dim=1)
    degree = torch.bincount(target).float()
    graph = torch.randn(nodes, 300), source, target, (degree[source] * degree[target]).rsqrt()
    optimizer = torch.optim.Adam(layers.parameters(), lr=0.01, weight_decay=5e-4)
    return trainer(optimizer, loss_of), [(*graph, torch.arange(140), torch.randint(7, (140,)))]


def deep_q_network(torch):
    nn = torch.nn

    def network():
        return nn.Sequential(nn.Linear(8, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 4))

    policy, target = network(), network()
    target.load_state_dict(policy.state_dict())
    optimizer = torch.optim.RMSprop(policy.parameters(), lr=2.5e-4, alpha=0.95, eps=0.01)

    def step(states, actions, rewards, next_states, done):
        with torch.no_grad():
            returns = rewards + 0.99 * target(next_states).max(dim=1).values * (1 - done)
        loss = nn.functional.smooth_l1_loss(policy(states).gather(1, actions).squeeze(1), returns)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_value_(policy.parameters(), 1.0)
        optimizer.step()
        with torch.no_grad():
            for slow, fast in zip(target.parameters(), policy.parameters()):
                slow.copy_(0.995 * slow + 0.005 * fast)
        return loss

    def transitions(count):
        states, next_states = torch.randn(count, 8), torch.randn(count, 8)
        return states, torch.randint(4, (count, 1)), torch.randn(count), next_states, (torch.rand(count) < 0.1).float()

    return step, [transitions(64) for _ in range(BATCHES)]


def matrix_factorization(torch, users=943, films=1682, factors=50):
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.user, self.film = nn.Embedding(users, factors), nn.Embedding(films, factors)
            self.user_bias, self.film_bias = nn.Embedding(users, 1), nn.Embedding(films, 1)
            for parameter in self.parameters():
                nn.init.normal_(parameter, std=0.1)

        def forward(self, user, film):
            affinity = (self.user(user) * self.film(film)).sum(1, keepdim=True)
            return 5.5 * torch.sigmoid(affinity + self.user_bias(user) + self.film_bias(film)).squeeze(1)

    def ratings(count):
        return torch.randint(users, (count,)), torch.randint(films, (count,)), torch.randint(1, 6, (count,)).float()

    model = Model()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.9, nesterov=True, weight_decay=1e-4)
    step = trainer(optimizer, lambda user, film, stars: nn.functional.mse_loss(model(user, film), stars))
    return step, [ratings(1000) for _ in range(BATCHES)]


def text_cnn(torch, vocabulary=5000):
    nn, F = torch.nn, torch.nn.functional

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(vocabulary, 50, padding_idx=0)
            self.convs = nn.ModuleList(nn.Conv1d(50, 100, size) for size in (3, 4, 5))
            self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(300, 5))

        def forward(self, words):
            x = self.embed(words).permute(0, 2, 1)
            maps = [F.relu(conv(x)) for conv in self.convs]
            return self.head(torch.cat([F.max_pool1d(each, each.size(2)).squeeze(2) for each in maps], dim=1))

    model, criterion = Model(), nn.CrossEntropyLoss(label_smoothing=0.1)
    step = trainer(torch.optim.Adadelta(model.parameters(), lr=0.1), lambda words, y: criterion(model(words), y))
    return step, [(torch.randint(vocabulary, (50, 45)), torch.randint(5, (50,))) for _ in range(BATCHES)]


def seq2seq(torch, vocabulary=700, width=72):
    nn, F = torch.nn, torch.nn.functional

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.source, self.target = nn.Embedding(vocabulary, 40), nn.Embedding(vocabulary, 40)
            self.encoder = nn.GRU(40, width // 2, batch_first=True, bidirectional=True)
            self.decoder = nn.GRUCell(40 + width, width)
            self.query, self.key, self.score = nn.Linear(width, width), nn.Linear(width, width), nn.Linear(width, 1)
            self.head = nn.Linear(width, vocabulary)

        def forward(self, source, target):
            memory, last = self.encoder(self.source(source))
            hidden, keys, logits = torch.cat([last[0], last[1]], dim=1), self.key(memory), []
            for word in self.target(target).unbind(1):
                weights = F.softmax(self.score(torch.tanh(self.query(hidden).unsqueeze(1) + keys)), dim=1)
                context = torch.bmm(weights.transpose(1, 2), memory).squeeze(1)
                hidden = self.decoder(torch.cat([word, context], dim=1), hidden)
                logits.append(self.head(hidden))
            return torch.stack(logits, dim=2)

    def sentences(count, longest):
        padding = torch.arange(longest) >= torch.randint(4, longest + 1, (count, 1))
        return torch.randint(1, vocabulary, (count, longest)).masked_fill(padding, 0)

    def loss_of(source, target):
        return F.cross_entropy(model(source, target[:, :-1]), target[:, 1:], ignore_index=0)

    model = Model()
    batches = [(sentences(24, 14), sentences(24, 12)) for _ in range(BATCHES)]
    return trainer(torch.optim.NAdam(model.parameters()), loss_of), batches


def tabular_regression(torch, levels=(7, 12, 31, 250), rows=200):
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.embeddings = nn.ModuleList(nn.Embedding(count, 6) for count in levels)
            self.scale = nn.BatchNorm1d(13)
            self.body = nn.Sequential(
                nn.Linear(6 * len(levels) + 13, 200), nn.ELU(), nn.BatchNorm1d(200), nn.Dropout(0.2),
                nn.Linear(200, 100), nn.ELU(), nn.BatchNorm1d(100), nn.Dropout(0.2),
                nn.Linear(100, 1),
            )  # fmt: skip

        def forward(self, categories, numbers):
            embedded = [embed(categories[:, column]) for column, embed in enumerate(self.embeddings)]
            return self.body(torch.cat([*embedded, self.scale(numbers)], dim=1))

    def table():
        categories = torch.stack([torch.randint(count, (rows,)) for count in levels], dim=1)
        return categories, torch.randn(rows, 13), torch.randn(rows, 1)

    model, criterion = Model(), nn.L1Loss()
    optimizer = torch.optim.RAdam(model.parameters(), lr=3e-3)
    step = trainer(optimizer, lambda categories, numbers, y: criterion(model(categories, numbers), y))
    return step, [table() for _ in range(BATCHES)]


def triplet_network(torch):
    nn = torch.nn

    def separable(inputs, outputs):
        return nn.Sequential(
            nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs), nn.Conv2d(inputs, outputs, 1),
            nn.PReLU(), nn.AvgPool2d(2),
        )  # fmt: skip

    model = nn.Sequential(
        nn.Conv2d(1, 18, 5, stride=2), nn.PReLU(), separable(18, 36), separable(36, 48),
        nn.Flatten(), nn.Linear(48 * 6 * 5, 30),
    )  # fmt: skip
    criterion = nn.TripletMarginLoss(margin=0.5)

    def loss_of(*faces):
        return criterion(*(nn.functional.normalize(model(each)) for each in faces))

    batches = [tuple(torch.randn(12, 1, 56, 46) for _ in range(3)) for _ in range(BATCHES)]
    return trainer(torch.optim.Adamax(model.parameters(), lr=1e-4), loss_of), batches


WORKLOADS = [
    variational_autoencoder, dcgan, unet, graph_convolution, deep_q_network,
    matrix_factorization, text_cnn, seq2seq, tabular_regression, triplet_network,
]  # fmt: skip
