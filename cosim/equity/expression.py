"""The arithmetic that a reward may contain. It is parsed and walked here, and never executed."""

import ast
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache

import numpy as np

from cosim.equity.cohorts import Floats
from cosim.errors import suggest

MAX_LENGTH = 200
MAX_NUMBER = 1000

FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.absolute,
    "max": np.maximum,
    "min": np.minimum,
    "sqrt": np.sqrt,
    "tanh": np.tanh,
}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}

Formula = Callable[[Mapping[str, Floats]], Floats]


@lru_cache(maxsize=256)
def parse(text: str, variables: tuple[str, ...]) -> Formula:
    """Return `text` as a function of `variables`, or raise a `ValueError` that says why not."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"an expression may have {MAX_LENGTH} characters, not {len(text)}")
    try:
        tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError):
        raise ValueError(f"{text!r} is not arithmetic") from None
    return _formula(tree.body, variables)


def _formula(node: ast.expr, variables: Collection[str]) -> Formula:
    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) <= MAX_NUMBER:
            constant = np.array(number, dtype=float)
            return lambda values: constant
        case ast.Name(id=name) if name in variables:
            return lambda values: values[name]
        case ast.Name(id=name):
            known = ", ".join(variables)
            raise ValueError(
                f'there is no variable "{name}".{suggest(name, variables)} Use {known}'
            )
        case ast.UnaryOp(op=operator, operand=operand) if type(operator) in _OPERATORS:
            function, operands = _OPERATORS[type(operator)], [operand]
        case ast.BinOp(op=operator, left=left, right=right) if type(operator) in _OPERATORS:
            function, operands = _OPERATORS[type(operator)], [left, right]
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]) if name in FUNCTIONS:
            function = FUNCTIONS[name]
            if len(operands) != function.nin:
                raise ValueError(f"{name} takes {function.nin} value(s), not {len(operands)}")
        case _:
            raise ValueError(
                f"{ast.unparse(node)!r} is not allowed. Use variables, numbers up to {MAX_NUMBER}, "
                f"+ - * / ** and {', '.join(FUNCTIONS)}"
            )
    parts = [_formula(operand, variables) for operand in operands]
    return lambda values: function(*(part(values) for part in parts))
