"""Linear regression from nothing but the standard library: the tutorial, and the code that runs.

Read it in this order:

    matrix, gauss_jordan          the arithmetic
    cost, problem                 what is to be made small
    registry, gradient_descent    the first way to do it
    scaling, marking, run         making a descent quick, measuring it, and stopping it
    normal_equation               the second way

errors.py only lists what can go wrong.
"""
