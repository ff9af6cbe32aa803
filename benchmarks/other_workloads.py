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


def logistic_regression(torch, rows=569, features=30):
    weights, bias = torch.zeros(features, requires_grad=True), torch.zeros(1, requires_grad=True)

    def step(x, y):
        chance = torch.sigmoid(x @ weights + bias)
        loss = -(y * chance.log() + (1 - y) * (1 - chance).log()).mean() + 1e-3 * weights.square().sum()
        loss.backward()
        with torch.no_grad():
            for parameter in (weights, bias):
                parameter -= 0.1 * parameter.grad
                parameter.grad.zero_()
        return loss

    x = torch.randn(rows, features)
    return step, [(x, (x @ torch.randn(features) + torch.randn(rows) > 0).float())]


def transfer_learning(torch, classes=37):
    nn = torch.nn

    def stage(inputs, outputs):
        return nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True), nn.MaxPool2d(2)
        )

    frozen = nn.Sequential(stage(3, 16), stage(16, 32)).requires_grad_(False).eval()
    tuned = stage(32, 64)
    head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.2), nn.Linear(64, classes))
    model, criterion = nn.Sequential(frozen, tuned, head), nn.CrossEntropyLoss()
    groups = [{"params": tuned.parameters(), "lr": 1e-3}, {"params": head.parameters()}]
    optimizer = torch.optim.SGD(groups, lr=0.01, momentum=0.9, weight_decay=5e-4)
    step = trainer(optimizer, lambda images, labels: criterion(model(images), labels))
    return step, [(torch.randn(16, 3, 56, 56), torch.randint(classes, (16,))) for _ in range(BATCHES)]


def vision_transformer(torch, width=96, patch=8):
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.patches = nn.Conv2d(3, width, patch, stride=patch)
            self.class_token = nn.Parameter(torch.zeros(1, 1, width))
            self.positions = nn.Parameter(0.02 * torch.randn(1, (32 // patch) ** 2 + 1, width))
            layer = nn.TransformerEncoderLayer(
                width, 3, 2 * width, dropout=0.0, activation="gelu", batch_first=True, norm_first=True
            )
            self.encoder = nn.TransformerEncoder(layer, 3, enable_nested_tensor=False)
            self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 10))

        def forward(self, images):
            tokens = self.patches(images).flatten(2).transpose(1, 2)
            tokens = torch.cat([self.class_token.expand(len(images), -1, -1), tokens], dim=1)
            return self.head(self.encoder(tokens + self.positions)[:, 0])

    model = Model()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, weight_decay=0.05)
    step = trainer(optimizer, lambda images, labels: nn.functional.cross_entropy(model(images), labels))
    return step, [(torch.randn(32, 3, 32, 32), torch.randint(10, (32,))) for _ in range(BATCHES)]


def time_series_forecaster(torch, history=60, horizon=7):
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm = nn.LSTM(1, 50, num_layers=2, batch_first=True)
            self.head = nn.Linear(50, horizon)

        def forward(self, past):
            states, _ = self.lstm(past.unsqueeze(-1))
            return self.head(states[:, -1, :])

    def windows(count):
        days = torch.randint(365, (count, 1)) + torch.arange(history + horizon)
        series = torch.sin(days / 9) + 0.1 * torch.randn(days.shape)
        return series[:, :history], series[:, history:]

    model, criterion = Model(), nn.MSELoss()
    step = trainer(torch.optim.Adam(model.parameters()), lambda past, future: criterion(model(past), future))
    return step, [windows(32) for _ in range(BATCHES)]


def proximal_policy_optimization(torch, observed=11, choices=6):
    nn = torch.nn

    def network(outputs):
        return nn.Sequential(nn.Linear(observed, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs))

    actor, critic = agent = nn.ModuleList([network(choices), network(1)])
    optimizer = torch.optim.Adam(agent.parameters(), lr=3e-4, eps=1e-5)

    def step(states, actions, old_log_probs, advantages, returns):
        policy = torch.distributions.Categorical(logits=actor(states))
        ratio = (policy.log_prob(actions) - old_log_probs).exp()
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        surrogate = torch.min(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
        value_loss = (critic(states).squeeze(-1) - returns).pow(2).mean()
        loss = 0.5 * value_loss - surrogate - 0.01 * policy.entropy().mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
        optimizer.step()
        return loss

    def rollout(count):
        states, actions = torch.randn(count, observed), torch.randint(choices, (count,))
        log_probs = actor(states).detach().log_softmax(1)[torch.arange(count), actions]
        return states, actions, log_probs, torch.randn(count), torch.randn(count)

    return step, [rollout(128) for _ in range(BATCHES)]


def denoising_diffusion(torch, timesteps=300, width=128):
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("frequencies", 10000 ** -torch.linspace(0, 1, 20))
            self.register_buffer("signal", torch.cumprod(1 - torch.linspace(1e-4, 0.02, timesteps), dim=0))
            self.stem, self.head = nn.Linear(2 + 40, width), nn.Linear(width, 2)
            self.blocks = nn.ModuleList(nn.Sequential(nn.Linear(width, width), nn.GELU()) for _ in range(3))

        def forward(self, points, times):
            angles = times[:, None] * self.frequencies
            x = self.stem(torch.cat([points, angles.sin(), angles.cos()], dim=-1))
            for block in self.blocks:
                x = x + block(x)
            return self.head(x)

    def loss_of(points):
        times, noise = torch.randint(timesteps, (len(points),), device=points.device), torch.randn_like(points)
        signal = model.signal[times].view(-1, 1)
        return nn.functional.mse_loss(model(signal.sqrt() * points + (1 - signal).sqrt() * noise, times), noise)

    def spiral(count):
        turn = 10 * torch.rand(count)
        return torch.stack([turn * turn.cos(), turn * turn.sin()], dim=1) / 5

    model = Model()
    return trainer(torch.optim.AdamW(model.parameters()), loss_of), [(spiral(500),) for _ in range(BATCHES)]


def skip_gram(torch, vocabulary=8000, width=100, negatives=5):
    nn, F = torch.nn, torch.nn.functional
    centers, contexts = tables = nn.ModuleList(nn.Embedding(vocabulary, width) for _ in range(2))
    for table in tables:
        nn.init.uniform_(table.weight, -0.1, 0.1)

    def loss_of(center, context, noise):
        vectors = centers(center)
        near = F.logsigmoid((contexts(context) * vectors).sum(dim=1))
        far = F.logsigmoid(-torch.bmm(contexts(noise), vectors.unsqueeze(2))).squeeze(2).sum(dim=1)
        return -(near + far).mean()

    def words(*shape):
        return torch.randint(vocabulary, shape)

    batches = [(words(512), words(512), words(512, negatives)) for _ in range(BATCHES)]
    return trainer(torch.optim.Adagrad(tables.parameters(), lr=0.05), loss_of), batches


def knowledge_distillation(torch, temperature=4.0):
    nn, F = torch.nn, torch.nn.functional
    teacher = nn.Sequential(
        nn.Conv2d(3, 6, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10),
    ).eval()  # fmt: skip
    student = nn.Sequential(nn.Conv2d(3, 8, 3, stride=2), nn.ReLU(), nn.MaxPool2d(3), nn.Flatten(), nn.Linear(200, 10))

    def loss_of(images, labels):
        with torch.no_grad():
            soft_labels = F.softmax(teacher(images) / temperature, dim=1)
        logits = student(images)
        imitation = F.kl_div(F.log_softmax(logits / temperature, dim=1), soft_labels, reduction="batchmean")
        return 0.7 * temperature**2 * imitation + 0.3 * F.cross_entropy(logits, labels)

    batches = [(torch.randn(64, 3, 32, 32), torch.randint(10, (64,))) for _ in range(BATCHES)]
    return trainer(torch.optim.SGD(student.parameters(), lr=0.01, momentum=0.9), loss_of), batches


def pointnet(torch, points=300, classes=40):
    nn, F = torch.nn, torch.nn.functional

    def shared(inputs, outputs):
        return nn.Sequential(nn.Conv1d(inputs, outputs, 1), nn.BatchNorm1d(outputs), nn.ReLU())

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.features = nn.Sequential(shared(3, 32), shared(32, 64), shared(64, 160))
            self.head = nn.Sequential(nn.Linear(160, 80), nn.ReLU(), nn.Dropout(0.3), nn.Linear(80, classes))

        def forward(self, clouds):
            pooled, _ = torch.max(self.features(clouds.transpose(1, 2)), dim=2)
            return F.log_softmax(self.head(pooled), dim=1)

    model = Model()
    step = trainer(torch.optim.Adam(model.parameters()), lambda clouds, labels: F.nll_loss(model(clouds), labels))
    return step, [(torch.randn(16, points, 3), torch.randint(classes, (16,))) for _ in range(BATCHES)]


def speech_recognizer(torch, bands=40, frames=100, letters=29):
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.subsample = nn.Sequential(nn.Conv1d(bands, 80, 5, stride=2, padding=2), nn.Hardtanh(0, 20))
            self.rnn = nn.GRU(80, 90, bidirectional=True)
            self.head = nn.Linear(180, letters)

        def forward(self, spectrograms):
            states, _ = self.rnn(self.subsample(spectrograms).permute(2, 0, 1))
            return self.head(states).log_softmax(2)

    def utterances(count):
        heard, spelled = torch.randint(70, frames + 1, (count,)), torch.randint(5, 16, (count,))
        return torch.randn(count, bands, frames), torch.randint(1, letters, (count, 15)), heard, spelled

    def loss_of(spectrograms, transcripts, heard, spelled):
        return criterion(model(spectrograms), transcripts, heard // 2, spelled)

    model, criterion = Model(), nn.CTCLoss()
    return trainer(torch.optim.RMSprop(model.parameters(), lr=3e-4), loss_of), [utterances(10) for _ in range(BATCHES)]


WORKLOADS = [
    logistic_regression, transfer_learning, vision_transformer, time_series_forecaster, proximal_policy_optimization,
    denoising_diffusion, skip_gram, knowledge_distillation, pointnet, speech_recognizer,
]  # fmt: skip
