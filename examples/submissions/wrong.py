"""A usual slip: the slope's gradient is worked out from the new intercept."""


def gradient_descent(X, y, theta, alpha, iters):
    b, a = theta
    for _ in range(iters):
        b -= alpha * sum(a * x + b - target for (_, x), target in zip(X, y)) / len(y)
        a -= alpha * sum((a * x + b - target) * x for (_, x), target in zip(X, y)) / len(y)
    return [b, a]
