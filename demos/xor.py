"""XOR: no single neuron can compute it, and a hidden layer can."""

from tinygrad_edu import MLP, SGD, datasets, losses

X, y = datasets.gate("xor")
model = MLP([2, 8, 1], output="sigmoid", seed=0)
optimizer = SGD(model.parameters(), lr=0.5)
for epoch in range(501):
    optimizer.zero_grad()
    loss = losses.binary_cross_entropy(model(X), y)
    loss.backward()
    optimizer.step()
    if epoch % 100 == 0:
        print(f"  epoch {epoch:3}  loss {loss:.4f}")
for row, target, output in zip(X, y, model(X), strict=True):
    print(f"  {row[0]:.0f} XOR {row[1]:.0f} = {target}   the network says {output:.3f}")
