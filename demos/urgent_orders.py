"""Which orders are urgent? Two rules, learned from 200 examples each."""

from tinygrad_edu import MLP, SGD, Sequential, Standardize, datasets, losses

for rule in "linear", "xor":
    X, y = datasets.urgent_orders(rule=rule)
    model = Sequential(Standardize(X), MLP([2, 8, 1], output="sigmoid", seed=0))
    optimizer = SGD(model.parameters(), lr=0.5)
    for _ in range(2000):
        optimizer.zero_grad()
        loss = losses.binary_cross_entropy(model(X), y)
        loss.backward()
        optimizer.step()
    fresh, truth = datasets.urgent_orders(10_000, rule, seed=1)
    print(f"{rule}: {(model.predict(fresh) == truth).mean():.1%} of 10,000 fresh orders")
