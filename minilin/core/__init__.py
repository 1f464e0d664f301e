"""The tutorial: linear regression from nothing but the standard library.

Read it in this order: errors, matrix, cost, sums, problem, registry,
normal_equation, gradient_descent, scaling, run.
"""
