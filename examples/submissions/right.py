"""A right answer, in plain lists. X has a first column of ones."""


def errors_of(X, y, theta):
    return [sum(t * a for t, a in zip(theta, x)) - target for x, target in zip(X, y)]


def cost(X, y, theta):
    return sum(error**2 for error in errors_of(X, y, theta)) / (2 * len(y))


def gradient_descent(X, y, theta, alpha, iters):
    for _ in range(iters):
        errors = errors_of(X, y, theta)
        for j in range(len(theta)):
            theta[j] -= alpha * sum(error * x[j] for error, x in zip(errors, X)) / len(y)
    return theta
