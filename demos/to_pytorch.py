"""On to PyTorch: the same weights, the same loop, the same numbers."""

from tinygrad_edu import MLP, Adam, datasets, losses

try:
    import torch
except ModuleNotFoundError:
    raise SystemExit('This demo needs PyTorch: pip install ".[torch]"') from None

from tinygrad_edu.interop.pytorch import from_torch, to_torch

X, y = datasets.moons()
model = MLP([2, 8, 1], output="sigmoid", seed=0)
net = to_torch(model)
print(f"Our network:\n{model}\n\nIts copy in PyTorch, with the same weights:\n{net}")

# PyTorch wants tensors, and a target with the output's shape and dtype.
X_t, y_t = torch.tensor(X), torch.tensor(y, dtype=torch.float64)[:, None]
ours = Adam(model.parameters(), lr=0.02)
theirs = torch.optim.Adam(net.parameters(), lr=0.02)

print("\nEach library now trains its own, with Adam. These are their losses:")
print("epoch  tinygrad_edu    PyTorch")
for epoch in range(301):
    ours.zero_grad()
    loss = losses.binary_cross_entropy(model(X), y)
    loss.backward()
    ours.step()

    theirs.zero_grad()
    loss_t = torch.nn.functional.binary_cross_entropy(net(X_t), y_t)
    loss_t.backward()
    theirs.step()

    if epoch % 50 == 0:
        print(f"{epoch:5}  {loss.item():.12f}  {loss_t.item():.12f}")

pairs = zip(model.parameters(), from_torch(net).parameters(), strict=True)
difference = max(abs(mine.data - other.data).max() for mine, other in pairs)
print(f"\nThe largest difference between their weights is {difference:.1e}: rounding alone.")
