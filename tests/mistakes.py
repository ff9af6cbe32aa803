"""Programs for `debug.check`, which run after SETUP and are set apart by `---`.

Those before `===` make the mistake, at the line that ends in `# !`. Those after it are similar, and correct.
"""

from minitorch import debug

SETUP = """
import minitorch as torch
from minitorch import nn, optim
from minitorch.nn import functional as F

torch.manual_seed(0)
x, labels, y = torch.randn(6, 4), torch.tensor([0, 1, 2, 0, 1, 2]), torch.randn(6)
net, line = nn.Linear(4, 3), nn.Linear(4, 1)
noisy = nn.Sequential(nn.Linear(4, 8), nn.Dropout(), nn.Linear(8, 3))
normed = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3))
opt = optim.SGD(net.parameters(), 0.1)

def loss(model=net):
    return F.cross_entropy(model(x), labels)

def model_of(forward, **members):
    model = type("Net", (nn.Module,), {"forward": forward})()
    for name, member in members.items():
        setattr(model, name, member)
    return model

def train(model, steps=3):
    optimizer = optim.Adam(model.parameters())
    for _ in range(steps):
        optimizer.zero_grad()
        loss(model).backward()
        optimizer.step()
"""

PROGRAMS = {}
PROGRAMS[debug.StaleGradientWarning] = """
for _ in range(4):
    loss().backward()
    opt.step()  # !
---
opt.zero_grad()
for _ in range(4):
    loss().backward()
    nn.utils.clip_grad_norm_(net.parameters(), 0.1)
    opt.step()  # !
---
other = optim.SGD(line.parameters(), 0.1)
for _ in range(2):
    other.zero_grad()
    loss().backward()
    opt.step()  # !
---
table = nn.Embedding(5, 2, sparse=True)
opt = optim.SGD(table.parameters(), 0.1)
for _ in range(3):
    table(labels).sum().backward()
    opt.step()  # !
---
opt = optim.LBFGS(net.parameters(), max_iter=2)
def closure():
    (value := loss()).backward()
    return value
for _ in range(3):
    opt.step(closure)  # !
---
for _ in range(4):
    loss().backward()
    with torch.no_grad():
        for p in net.parameters():
            p -= 0.1 * p.grad  # !
---
for _ in range(4):
    loss().backward()
    for p in net.parameters():
        p.data.add_(p.grad.data, alpha=-0.1)  # !
===
for step in range(9):
    loss().backward()
    print(net.weight.grad.norm())
    if step % 3 == 2:
        opt.step()
        opt.zero_grad()
---
for clear in [opt.zero_grad, net.zero_grad, lambda: opt.zero_grad(False), lambda: net.zero_grad(False)] * 2:
    loss().backward()
    opt.step()
    clear()
---
for clear in ["p.grad = None", "p.grad.zero_()", "p.grad.data.zero_()", "p.grad *= 0.5", "p.grad = p.grad * 0"]:
    for _ in range(3):
        loss().backward()
        opt.step()
        for p in net.parameters():
            exec(clear)
---
critic = nn.Linear(3, 1)
critic_opt = optim.Adam(critic.parameters())
for _ in range(4):
    for p in critic.parameters():
        p.data.clamp_(-0.1, 0.1)
    critic.zero_grad()
    critic(x[:, :3]).mean().backward()
    critic(net(x).detach()).mean().backward()
    critic_opt.step()
    opt.zero_grad()
    critic(net(x)).mean().backward()
    opt.step()
---
opt = optim.LBFGS(net.parameters(), max_iter=3, line_search_fn="strong_wolfe")
def closure():
    opt.zero_grad()
    (value := loss()).backward()
    return value
for _ in range(3):
    opt.step(closure)
---
for _ in range(4):
    loss().backward()
    for p in net.parameters():
        p.data -= 0.1 * p.grad
        p.grad.data.zero_()
---
target = nn.Linear(4, 3)
for _ in range(4):
    opt.zero_grad()
    F.mse_loss(net(x), target(x)).backward()
    opt.step()
    target.load_state_dict(net.state_dict())
    target.bias.data += 1
---
for _ in range(3):
    for p, grad in zip(net.parameters(), torch.autograd.grad(loss(), list(net.parameters()))):
        p.grad = grad
    opt.step()
"""
PROGRAMS[debug.NoGradientWarning] = """
model = model_of(lambda self, x: self.a(x), a=net, unused=line)
opt = optim.SGD(model.parameters(), 0.1)
loss(model).backward()
opt.step()  # !
---
model = model_of(lambda self, x: self.b(self.a(x).detach()), a=net, b=nn.Linear(3, 3))
opt = optim.SGD(model.parameters(), 0.1)
loss(model).backward()
opt.step()  # !
with torch.no_grad():
    model(x)
---
for _ in range(3):
    loss().backward()
    opt.zero_grad()
    opt.step()  # !
---
torch.tensor(loss().item(), requires_grad=True).backward()
opt.step()  # !
===
train(nn.Sequential(net.requires_grad_(False), nn.Linear(3, 3)))
---
train(model_of(lambda self, x: self.b(torch.no_grad()(self.a)(x)), a=net, b=nn.Linear(3, 3)))
---
turns = iter(range(30))
train(model_of(lambda self, x: (self.a if next(turns) < 29 else self.b)(x), a=net, b=nn.Linear(4, 3)), 30)
"""
PROGRAMS[debug.SoftmaxWarning] = """
for _ in range(2):
    F.cross_entropy(net(x).softmax(1), labels)  # !
---
model = nn.Sequential(net, nn.Softmax(dim=1))
nn.CrossEntropyLoss(label_smoothing=0.1)(model(x)[:, :2], labels // 2)  # !
---
with torch.no_grad():
    nn.NLLLoss()(F.softmax(net(x), -1), labels)  # !
---
F.cross_entropy(net(x).softmax(1), torch.full((6, 3), 1 / 3))  # !
---
with torch.no_grad():
    steps = torch.stack([net(x).softmax(1), net(-x).softmax(1)], 1)
    F.cross_entropy(steps.transpose(1, 2), labels[:, None].expand(6, 2))  # !
---
odds = net(x).exp()
F.cross_entropy(odds / odds.sum(1, keepdim=True), labels)  # !
---
logs = F.log_softmax(net(x), dim=0)  # !
F.nll_loss(logs, labels)
---
chances = line(x).softmax(1)  # !
F.binary_cross_entropy(chances.squeeze(1), (y > 0).float())
---
F.cross_entropy(line(x), labels * 0)  # !
---
chances = net(x).softmax(0)  # !
-chances[torch.arange(6), labels].log().mean()
---
logs = net(x).log_softmax(0)  # !
-(F.one_hot(labels) * logs).sum(1).mean()
---
chances = line(x).softmax(0)  # !
F.binary_cross_entropy(chances, torch.ones(6, 1))
---
F.cross_entropy(line(x), torch.ones(6, 1))  # !
---
F.cross_entropy(line(x).squeeze(), torch.ones(6))  # !
===
F.nll_loss((x @ x.t()).log_softmax(0), torch.arange(6)), F.cross_entropy(line(x[:1]), labels[:1])
F.cross_entropy(line(x).squeeze(), y.softmax(0)), -(line(x).log_softmax(0)[0]).sum()
-(net(x).softmax(0) * net(x).log_softmax(0)).sum()
---
F.nll_loss(F.log_softmax(x @ x.t(), 0).t(), torch.arange(6)), F.nll_loss(F.log_softmax(net(x[0]), 0), labels[0])
F.mse_loss((line(x).softmax(0) * x).sum(0), x[0]), F.mse_loss(line(x).softmax(1) * x, x)
F.kl_div(net(x).log_softmax(0), net(x).softmax(0), reduction="sum")
---
F.cross_entropy(net((x @ x.T).softmax(1) @ x), labels)
---
F.cross_entropy(net(x).log_softmax(1), labels)
F.nll_loss(net(x).log_softmax(1), labels)
F.nll_loss(net(x).softmax(1).log(), labels)
F.nll_loss(net(x).detach().softmax(1).log_(), labels)
---
F.cross_entropy(net(x), net(-x).softmax(1))
F.cross_entropy(net(x), net(-x).softmax(1).argmax(1))
---
F.cross_entropy(torch.tensor([[0.1, 0.2, 0.7]] * 6, requires_grad=True), labels)
F.cross_entropy(net(x[:0]), labels[:0], reduction="sum")
"""
PROGRAMS[debug.BroadcastWarning] = """
for _ in range(2):
    nn.MSELoss()(line(x), y)  # !
---
F.l1_loss(line(x)[:, 0], y[:, None])  # !
---
with torch.no_grad():
    F.smooth_l1_loss(line(x), y)  # !
---
with torch.no_grad():
    ((line(x) - y) ** 2).mean()  # !
---
error = line(x) - y  # !
(error * error / 2).sum()
---
(y - line(x)).abs().mean(1).mean()  # !
---
targets = y.unsqueeze(1)
torch.mean(torch.square(line(x).squeeze() - targets))  # !
---
p, t = line(x).sigmoid(), (y > 0).float()
-(t * p.log() + (1 - t) * (1 - p).log()).mean()  # !
---
right = (line(x) > 0) == (y > 0)  # !
right.float().mean()
---
(net(x).argmax(1, keepdim=True) == labels).sum().item()  # !
---
(net(x).argmax(1) == labels.view(-1, 1)).float().mean()  # !
===
column = labels.unsqueeze(1)
(column == labels.flip(0)).float().sum()
---
(labels[:, None] == labels).float().mean(), (labels[:, None] == torch.arange(6)).sum()
(net(x).argmax(1) == labels).float().mean(), (net(x).topk(2).indices == labels[:, None]).sum()
---
F.mse_loss(line(x).squeeze(1), y)
((line(x) - y[:, None]) ** 2).mean()
((line(x[:1]) - y[:1]) ** 2).mean()
---
scores = line(x)
(scores - scores.squeeze(1)).abs().mean()
---
scores = line(x).squeeze(1)
(scores[:, None] - y).abs().mean()
(y.unsqueeze(1) - scores).pow(2).mean()
---
(-((line(x) - y) ** 2)).exp().mean()
(line(x) - y).abs().min(1).values.mean()
((line(x) - y) ** 2 * torch.rand(6, 6)).sum()
---
((line(x) - y[:4]) ** 2).mean()
((x[:, :1] * nn.Parameter(torch.ones(6))).sum(1) - y).square().mean()
"""
PROGRAMS[debug.TrainingModeWarning] = """
for _ in range(2):
    train(noisy)
    with torch.no_grad():
        scores = noisy(x)  # !
        (torch.max(scores.data, 1)[1] == labels).sum()
train(noisy)
---
with torch.inference_mode():
    F.cross_entropy(normed(x), labels)  # !
train(normed)
---
with torch.no_grad():
    ((noisy(x) - x[:, :3]) ** 2).mean()  # !
train(noisy)
---
train(noisy)
with torch.no_grad():
    noisy(x).numpy()  # !
---
for _ in range(3):
    with torch.no_grad():
        normed(x)  # !
---
for _ in range(3):
    with torch.no_grad():
        scores = noisy(x)  # !
        scores.argmax(1) == labels
---
train(normed)
normed(x).argmax(1).eq(labels)  # !
---
model = model_of(lambda self, x: F.dropout(self.a(x)), a=net).eval()
with torch.no_grad():
    model(x).argmax(1) == labels  # !
---
noisy.eval()
opt = optim.SGD(noisy.parameters(), 0.1)
for _ in range(3):
    opt.zero_grad()
    F.cross_entropy(noisy(x), labels).backward()  # !
    opt.step()
---
model = model_of(lambda self, x: F.dropout(self.a(x), 0.5, self.training), a=net)
model(x)
for _ in range(3):
    opt.zero_grad()
    F.cross_entropy(model.eval()(x), labels).backward()  # !
    opt.step()
===
noisy[0].requires_grad_(False)
train(noisy.eval())
---
train(normed.eval())
noisy.eval()(x)
train(noisy.train())
---
head = nn.Linear(3, 3)
opt = optim.SGD(head.parameters(), 0.1)
for _ in range(3):
    opt.zero_grad()
    F.cross_entropy(head(noisy.eval()(x)), labels).backward()
    opt.step()
---
for model in (noisy, normed):
    train(model)
    with torch.no_grad():
        model.eval()(x).argmax(1) == labels
---
for _ in range(3):
    scores = noisy(x)
    with torch.no_grad():
        scores.argmax(1) == labels
    F.cross_entropy(scores, labels).backward()
optim.SGD(noisy.parameters()).step()
---
for _ in range(3):
    with torch.no_grad():
        targets = y + normed(x).max(1).values
        (targets - y).abs().mean()
    F.mse_loss(line(x)[:, 0], targets).backward()
optim.SGD(line.parameters()).step()
---
critic = nn.Linear(3, 1)
for _ in range(3):
    with torch.no_grad():
        fake = noisy(torch.randn(6, 4))
    critic(x[:, :3]).mean().backward()
    critic(fake).mean().backward()
optim.SGD(critic.parameters()).step()
with torch.no_grad():
    noisy(x).clamp(0, 1)
---
with torch.no_grad():
    torch.stack([noisy(x) for _ in range(5)]).mean(0).argmax(1) == labels
---
with torch.no_grad():
    samples = [noisy(x).numpy() for _ in range(5)]
---
noisy.eval()[1].train()
with torch.no_grad():
    noisy(x).argmax(1) == labels
---
with torch.no_grad():
    for batch in x.split(3):
        normed(batch)
---
from minitorch.utils.checkpoint import checkpoint
for reentrant in (True, False):
    F.cross_entropy(checkpoint(noisy, x.requires_grad_(), use_reentrant=reentrant), labels).backward()
"""
PROGRAMS[debug.UnregisteredLayerWarning] = """
def forward(self, x):
    return self.layers[0](x)  # !
train(nn.Sequential(model_of(forward, layers=[net]), nn.Linear(3, 3)))
---
def forward(self, x):
    return self.heads["a"][0](x)  # !
model_of(forward, heads={"a": (nn.Sequential(net),)})(x)
---
def forward(self, x):
    return x * self.gains[0]  # !
model_of(forward, gains=[nn.Parameter(torch.ones(4))])(x)
---
def forward(self, x):
    return nn.Linear(3, 3)(self.a(x))  # !
train(model_of(forward, a=net))
---
def forward(self, x):
    self.b = nn.Linear(3, 3)
    return self.b(self.a(x))  # !
model = model_of(forward, a=net)
model(x), model(x)
===
def forward(self, x):
    if not hasattr(self, "b"):
        self.b = nn.Linear(3, 3)
    return nn.ReLU()(nn.Sequential(self.a, self.b, self.c)(x))
model = model_of(forward, a=net, c=nn.LazyLinear(3))
model(x)
train(model)
---
train(model_of(lambda self, x: self.layers[0](x), layers=nn.ModuleList([net])))
---
train(model_of(lambda self, x: self.order[0](x), a=net, order=[net]))
---
train(model_of(lambda self, x: self.steps[0](self.a(x)), a=net, steps=[nn.ReLU()]))
---
train(model_of(lambda self, x: self.a(x) + self.fixed[0](x), a=net, fixed=[line.requires_grad_(False)]))
---
train(model_of(lambda self, x: self.a(x) + torch.no_grad()(self.teacher[0])(x), a=net, teacher=[line]))
"""
PROGRAMS[debug.NaNWarning] = """
logs = x.log()  # !
(logs * 2).sum()
x.sqrt().sum()
---
torch.zeros(2) / torch.zeros(2)  # !
---
x.clone().sqrt_()  # !
---
weights = x.masked_fill(x < 9, -torch.inf).softmax(1)  # !
F.cross_entropy(net(weights), labels).backward()
---
roots = (net(x) * 0).sqrt()  # !
roots.sum().backward()
---
roots = x.requires_grad_().sqrt()  # !
torch.where(x > 0, roots, 0).sum().backward()
===
mask = torch.ones(6, 3).triu(1).bool()
net(x).masked_fill(mask, -torch.inf).softmax(1).square().sum().backward()
---
gaps = torch.tensor([1.0, torch.nan])
(gaps * 2).sum(), gaps.nanmean(), x.masked_fill(x > 0, torch.nan).sum(), torch.where(x > 0, x, torch.nan).sum()
---
torch.where(x > 0, x.log() * x, 0).sum()
x.sqrt().nan_to_num().sum()
---
roots = x.sqrt()
roots[roots.isnan()] = 0
roots.sum()
---
torch.tensor(["a", "b"], dtype=torch.string) + "c"
"""
PROGRAMS[debug.LossInputWarning] = """
nn.BCEWithLogitsLoss()(line(x).sigmoid().squeeze(1), (y > 0).float())  # !
---
F.cross_entropy(nn.Sequential(net, nn.Sigmoid())(x), labels)  # !
---
F.cross_entropy(net(x).sigmoid(), torch.rand(6, 3).softmax(1))  # !
---
nn.NLLLoss()(net(x), labels)  # !
---
F.kl_div(net(x).softmax(1), noisy.eval()(x).softmax(1), reduction="batchmean")  # !
---
F.kl_div(net(x), net(x).log_softmax(1), reduction="batchmean", log_target=True)  # !
---
F.cross_entropy(nn.Conv2d(1, 3, 1)(x.view(2, 1, 3, 4)).sigmoid(), torch.zeros(2, 3, 4).long())  # !
---
F.nll_loss(F.dropout(x @ net.weight.t() + net.bias, 0.1), labels)  # !
---
F.log_softmax(net(x).sigmoid(), 1)  # !
===
F.binary_cross_entropy(line(x).sigmoid(), torch.ones(6, 1))
F.binary_cross_entropy_with_logits(line(x), line(x).sigmoid().detach())
F.binary_cross_entropy_with_logits(line(x).sigmoid().logit(), torch.ones(6, 1))
F.cross_entropy(net(x.sigmoid()), labels), F.cross_entropy(net(x) * net(x).sigmoid(), labels)
F.cross_entropy(net(x).sigmoid().mul_(20), labels)
---
logs = net(x).log_softmax(1)
F.nll_loss(logs, labels), F.nll_loss((1 - logs.exp()) ** 2 * logs, labels), F.nll_loss(logs.exp().log(), labels)
F.kl_div(logs, net(x).softmax(1), reduction="batchmean"), F.kl_div(logs, logs, reduction="sum", log_target=True)
"""
PROGRAMS[debug.NoUpdateWarning] = """
for _ in range(3):
    opt.zero_grad()
    loss().backward()  # !
    nn.utils.clip_grad_norm_(net.parameters(), 1)
---
for _ in range(3):
    net.zero_grad(False)
    ((line(x)[:, 0] - y) ** 2).mean().backward()  # !
    opt.step
---
for _ in range(3):
    ((line(x)[:, 0] - y) ** 2).sum().backward()  # !
===
noisy[2].register_full_backward_hook(lambda *args: None)
for _ in range(3):
    loss(noisy).backward()
---
for _ in range(4):
    loss().backward()
opt.step()
---
for _ in range(4):
    inputs = x.clone().requires_grad_()
    F.cross_entropy(net(inputs), labels).backward()
    saliency = inputs.grad.abs()
---
norms = []
for _ in range(4):
    (scores := net(x)).register_hook(lambda grad: norms.append(grad.norm()))
    F.cross_entropy(scores, labels).backward()
---
for _ in range(4):
    net(x).sum().backward()
"""
PROGRAMS[debug.PortabilityWarning] = """
y.numpy() * y  # !
---
y.numpy() < y  # !
---
line(x) + x.numpy()  # !
---
torch.add(y, y.numpy())  # !
---
__import__("numpy").mean(y)  # !
---
torch.full(3, 1.0)  # !
---
torch.flip(x, 0)  # !
---
torch.randint(0, 5, 3)  # !
---
images = torch.rand(2, 5, 5, 3).permute(0, 3, 1, 2)
features = F.max_pool2d(nn.BatchNorm2d(4)(nn.Conv2d(3, 4, 2)(images)).relu(), 2)
features.view(2, -1)  # !
---
F.gelu(x.t()).unsqueeze(0).view(-1)  # !
---
first, second = net(x).chunk(2)
first.mul_(2)  # !
---
for row in net(x):
    row[:1] += 1  # !
---
F.avg_pool2d(nn.Conv2d(3, 4, 2)(torch.rand(2, 5, 5, 3).permute(0, 3, 1, 2)), 2).view(2, -1)  # !
---
x.new_full(3, 1.0)  # !
===
import numpy as np
y * y.numpy(), np.float32(2) * y, y == y.numpy(), y.numpy() / y, np.mean(y.numpy()), np.argmax(y), np.exp(y)
y += y.numpy()
torch.full((3,), 1.0), torch.flip(x, [0]), x.flip(0), x.reshape(24), torch.randint(5, (3,)), torch.randint(0, 5, (3,))
torch.randint(2, 5, size=(3,)), torch.normal(0, 1, (2,)), torch.sum(x, axis=0)
---
features = nn.Conv2d(3, 4, 2)(torch.rand(2, 5, 5, 3).permute(0, 3, 1, 2))
features.reshape(2, -1).view(-1), features.view(2, 4, -1), features.permute(0, 2, 3, 1).view(2, 16, 4)
features.flatten(1), features.contiguous().view(2, -1), nn.Conv2d(3, 4, 2)(torch.rand(2, 3, 5, 5)).view(2, -1)
F.layer_norm(torch.rand(2, 5, 5, 3).permute(0, 3, 1, 2), [5]).view(2, -1)
---
x.chunk(2)[0].mul_(2), net(x).chunk(2)[0].clone().mul_(2), net(x)[:3].mul_(2), net(x).tensor_split(2)[0].mul_(2)
with torch.no_grad():
    net.weight.chunk(3)[0].mul_(2)
"""
