"""Right engines for one number, each built in another way than the homework's."""

# As in micrograd's lecture: a closure for each op, the inputs in a set, and recursion.
LECTURE = """
class Mine:
    def __init__(self, data, children=()):
        self.data, self.grad = data, 0.0
        self._prev, self._backward = set(children), lambda: None

    def op(self, data, *slopes):
        out = Mine(data, [x for x, _ in slopes])
        def back():
            for x, slope in slopes:
                x.grad += slope * out.grad
        out._backward = back
        return out

    def backward(self):
        order, seen = [], set()
        def visit(node):
            if node not in seen:
                seen.add(node)
                for x in node._prev:
                    visit(x)
                order.append(node)
        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            node._backward()
"""

# One list of every op so far, which backward() reads from its end.
TAPE = """
tape = []

class Mine:
    def __init__(self, data):
        self.data, self.grad, self.is_leaf = data, 0.0, True

    def op(self, data, *slopes):
        out = Mine(data)
        out.is_leaf = False
        tape.append((out, slopes))
        return out

    def backward(self):
        grads = {self: 1.0}
        for out, slopes in reversed(tape):
            if out in grads:
                for x, slope in slopes:
                    grads[x] = grads.get(x, 0.0) + slope * grads[out]
        for x, g in grads.items():
            x.grad += g * x.is_leaf
"""

# No order at all: each share goes down to the leaves on its own.
RECURSION = """
class Mine:
    def __init__(self, data, slopes=()):
        self.data, self.grad, self.slopes = data, 0.0, slopes

    def op(self, data, *slopes):
        return Mine(data, slopes)

    def backward(self, g=1.0):
        self.grad += g
        for x, slope in self.slopes:
            x.backward(slope * g)
"""

# Each node counts the nodes that used it, and takes its turn when they all have.
COUNTING = """
class Mine:
    __slots__ = "data", "grad", "children", "slopes", "users"

    def __init__(self, data, children=(), slopes=()):
        self.data, self.grad, self.children, self.slopes = data, 0.0, list(children), slopes

    def op(self, data, *slopes):
        return Mine(data, *zip(*slopes))

    def backward(self):
        found, users = [self], {self: 0}
        for node in found:
            node.grad *= not node.children
            for x in node.children:
                if x not in users:
                    found.append(x)
                users[x] = users.get(x, 0) + 1
        self.grad, ready = 1.0, {self}
        while ready:
            node = ready.pop()
            for x, slope in zip(node.children, node.slopes):
                x.grad += slope * node.grad
                users[x] -= 1
                if users[x] == 0:
                    ready.add(x)
"""

OPS = """
    def __add__(a, b):
        b = b if isinstance(b, Mine) else Mine(b)
        return a.op(a.data + b.data, (a, 1.0), (b, 1.0))

    def __mul__(a, b):
        b = b if isinstance(b, Mine) else Mine(b)
        return a.op(a.data * b.data, (a, b.data), (b, a.data))

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(a, n):
        return a.op(a.data**n, (a, n * a.data ** (n - 1)))

    def tanh(a):
        return a.op(math.tanh(a.data), (a, 1 - math.tanh(a.data) ** 2))
"""
