"""Evaluates the part of TLA+ that hyperreg writes, by TLC's rules: tla_runs.py FOLDER [SEED]

It explores System.tla under System.cfg and prints, as JSON, the invariants that fail and a random run in
the Informal Trace Format. If the folder has a Behaviour.tla, its states must be a run. As in TLC, it is
an error to hide a name, to use one before its definition, to read a variable that has no value yet, to
apply a function outside its domain, and to compare values of different kinds other than model values.
"""

import itertools
import json
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import tree_sitter_tlaplus
from tree_sitter import Language, Node, Parser


@dataclass(frozen=True)
class ModelValue:
    name: str


@dataclass(frozen=True)
class Function:
    pairs: frozenset[tuple[Any, Any]]


def sequence(items: list[Any]) -> Function:
    return Function(frozenset(enumerate(items, 1)))


def items(value: Function) -> list[Any]:
    return [item for _, item in sorted(value.pairs, key=lambda pair: pair[0])]


def equal(left: Any, right: Any) -> bool:
    assert type(left) is type(right) or ModelValue in (type(left), type(right)), f"{left} = {right}"
    return bool(left == right)


INTEGERS = object()
INFIX: dict[str, Callable[[Any, Any], Any]] = {
    "=": equal,
    "<=>": equal,
    "<": lambda a, b: a < b,
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "%": lambda a, b: a % b,
    "\\div": lambda a, b: a // b,
    "..": lambda a, b: frozenset(range(a, b + 1)),
    "\\in": lambda a, b: equal(a, 0) or type(a) is int if b is INTEGERS else any([equal(a, item) for item in b]),
    "\\subseteq": lambda a, b: a <= b,
    "\\cup": lambda a, b: a | b,
    "\\o": lambda a, b: sequence(items(a) + items(b)),
    ":>": lambda a, b: Function(frozenset([(a, b)])),
    "@@": lambda a, b: Function(a.pairs | b.pairs),
}
PREFIX: dict[str, Callable[[Any], Any]] = {
    "~": lambda a: equal(a, False),
    "-": lambda a: -a,
    "DOMAIN": lambda a: frozenset(key for key, _ in a.pairs),
    "UNION": lambda a: frozenset().union(*a),
    "SUBSET": lambda a: frozenset(frozenset(c) for n in range(len(a) + 1) for c in itertools.combinations(a, n)),
}
STANDARD: dict[str, Callable[..., Any]] = {"Cardinality": len, "Append": lambda a, b: sequence(items(a) + [b])}

# A name stands for an operator's definition with its scope, or for a value that is computed on demand.
Scope = dict[str, Any]
# The variables that have a value, primed ones under `x'`.
State = dict[str, Any]


def text(node: Node) -> str:
    return (node.text or b"").decode()


@cache
def parts(node: Node) -> list[Node]:
    """The operands, without punctuation."""
    skipped = ("bullet", "langle", "rangle", "set_in", "def_eq", "maps_to", "all_map_to", "case_", "comment")
    return [child for child in node.named_children if child.type == "case_arm" or not child.type.startswith(skipped)]


def bind(scope: Scope, name: Node, meaning: Any) -> Scope:
    assert text(name) not in scope, f"{text(name)} hides another name"
    return {**scope, text(name): meaning}


def choices(bounds: list[Node], scope: Scope, state: State) -> Iterator[tuple[Any, Scope]]:
    """Each way to bind the names, with the value of the last."""
    name, values = parts(bounds[0])
    for item in sorted(value(values, scope, state), key=repr):
        inner = bind(scope, name, lambda _, item=item: item)
        yield from choices(bounds[1:], inner, state) if bounds[1:] else [(item, inner)]


def expand(node: Node, scope: Scope) -> tuple[Node, Scope] | None:
    """The body of the operator that the node applies, with its parameters bound."""
    name, *arguments = parts(node) if node.type == "bound_op" else [node]
    if name.type != "identifier_ref" or not isinstance(scope.get(text(name)), tuple):
        return None
    definition, inner = scope[text(name)]
    _, *parameters, body = parts(definition)
    for parameter, argument in zip(parameters, arguments, strict=True):
        if parameter.type == "operator_declaration":
            inner = bind(inner, parts(parameter)[0], scope[text(argument)])
        else:
            inner = bind(inner, parameter, lambda state, argument=argument: value(argument, scope, state))
    return body, inner


def value(node: Node, scope: Scope, state: State) -> Any:
    def of(operand: Node) -> Any:
        return value(operand, scope, state)

    if expansion := expand(node, scope):
        return value(*expansion, state)
    own = parts(node)
    match node.type:
        case "identifier_ref":
            return scope[text(node)](state)
        case "nat_number" | "string" | "boolean":
            return json.loads(text(node).lower() if node.type == "boolean" else text(node))
        case "boolean_set" | "int_number_set":
            return frozenset([False, True]) if node.type == "boolean_set" else INTEGERS
        case "parentheses" | "conj_item" | "disj_item":
            return of(own[0])
        case "conj_list" | "disj_list":
            return (all if node.type == "conj_list" else any)(equal(of(item), True) for item in own)
        case "bound_infix_op" if text(own[1]) in ("/\\", "\\/"):
            return (all if text(own[1]) == "/\\" else any)(equal(of(item), True) for item in own[::2])
        case "bound_infix_op":
            return INFIX[text(own[1])](of(own[0]), of(own[2]))
        case "bound_prefix_op":
            return PREFIX[text(own[0])](of(own[1]))
        case "bound_op":
            return STANDARD[text(own[0])](*map(of, own[1:]))
        case "if_then_else":
            return of(own[1] if equal(of(own[0]), True) else own[2])
        case "case":
            return next(of(parts(arm)[-1]) for arm in own if arm.type == "other_arm" or of(parts(arm)[0]))
        case "bounded_quantification":
            truths = (value(own[-1], inner, state) for _, inner in choices(own[1:-1], scope, state))
            return (any if own[0].type == "exists" else all)(truths)
        case "finite_set_literal":
            return frozenset(map(of, own))
        case "set_filter":
            return frozenset(item for item, inner in choices(own[:1], scope, state) if value(own[1], inner, state))
        case "set_map":
            return frozenset(value(own[0], inner, state) for _, inner in choices(own[1:], scope, state))
        case "tuple_literal":
            return sequence(list(map(of, own)))
        case "function_literal":
            return Function(frozenset((key, value(own[1], inner, state)) for key, inner in choices(own[:1], scope, state)))
        case "set_of_functions":
            keys = list(of(own[0]))
            return frozenset(Function(frozenset(zip(keys, row))) for row in itertools.product(of(own[1]), repeat=len(keys)))
        case "function_evaluation":
            function = of(own[0])
            return function(of(own[1])) if callable(function) else dict(function.pairs)[of(own[1])]
        case "except":
            place, new = parts(own[1])
            return Function(frozenset({**dict(of(own[0]).pairs), of(parts(parts(place)[0])[0]): of(new)}.items()))
        case "let_in":
            name, bound, body = parts(own[0])
            recursive = cache(lambda key: value(body, bind(inner, parts(bound)[0], lambda _: key), state))
            inner: Scope = bind(scope, name, lambda _: recursive)
            return value(own[1], inner, state)
    raise NotImplementedError(f"{node.type}: {text(node)}")


def states(nodes: list[tuple[Node, Scope]], state: State, variables: list[str]) -> Iterator[State]:
    """The ways to satisfy the conjuncts. `x = e` and `x \\in S` give x a value if it has none yet."""
    if not nodes:
        yield state
        return
    (node, scope), rest = nodes[0], nodes[1:]
    own = parts(node)
    symbol = text(own[1]) if node.type == "bound_infix_op" else ""
    ways: list[tuple[list[tuple[Node, Scope]], State]]
    if expansion := expand(node, scope):
        ways = [([expansion], state)]
    elif node.type in ("parentheses", "conj_item", "disj_item", "conj_list"):
        ways = [([(item, scope) for item in own], state)]
    elif node.type == "disj_list":
        ways = [([(item, scope)], state) for item in own]
    elif node.type == "bounded_quantification" and own[0].type == "exists":
        ways = [([(own[-1], inner)], state) for _, inner in choices(own[1:-1], scope, state)]
    elif node.type == "bound_prefix_op" and text(own[0]) == "UNCHANGED":
        ways = [([], state | {text(name) + "'": state[text(name)] for name in parts(own[1])})]
    elif symbol in ("=", "\\in") and text(own[0]).rstrip("'") in variables and text(own[0]) not in state:
        given = value(own[2], scope, state)
        ways = [([], state | {text(own[0]): item}) for item in ([given] if symbol == "=" else sorted(given, key=repr))]
    else:
        ways = [([], state)] if equal(value(node, scope, state), True) else []
    for first, extended in ways:
        yield from states(first + rest, extended, variables)


def load(path: Path, scope: Scope, constants: dict[str, Any], variables: list[str]) -> Scope:
    root = Parser(Language(tree_sitter_tlaplus.language())).parse(path.read_bytes()).root_node
    assert not root.has_error, f"{path} does not parse"
    for unit in root.children[0].named_children:
        for name in parts(unit) if unit.type == "constant_declaration" else []:
            scope = bind(scope, name, lambda _, name=name: constants[text(name)])
        for name in parts(unit) if unit.type == "variable_declaration" else []:
            scope = bind(scope, name, lambda state, name=name: state[text(name)])
            variables.append(text(name))
        if unit.type == "operator_definition":
            scope = bind(scope, parts(unit)[0], (unit, scope))
    return scope


def itf(item: Any) -> Any:
    if isinstance(item, Function):
        return {"#map": [[itf(key), itf(entry)] for key, entry in item.pairs]}
    return item.name if isinstance(item, ModelValue) else {"#bigint": str(item)} if type(item) is int else item


def main(folder: str, seed: str = "0") -> None:
    lines = [line.split() for line in (Path(folder) / "System.cfg").read_text().splitlines()]
    constants = {w[1]: int(w[3]) if w[3].isdigit() else ModelValue(w[3]) for w in lines if w[0] == "CONSTANT"}
    variables: list[str] = []
    scope = load(Path(folder) / "System.tla", {}, constants, variables)

    def body(name: str) -> tuple[Node, Scope]:
        return parts(scope[name][0])[-1], scope[name][1]

    def solve(name: str, state: tuple[Any, ...], prime: str) -> list[tuple[Any, ...]]:
        found = states([body(name)], dict(zip(variables, state)), variables)
        return [tuple(way[variable + prime] for variable in variables) for way in found]

    starts = solve("Init", (), "")
    successors, unexplored = {}, list(starts)
    while unexplored:
        if (state := unexplored.pop()) not in successors:
            successors[state] = solve("Next", state, "'")
            unexplored += successors[state]
    invariants = [words[1] for words in lines if words[0] == "INVARIANT"]
    holds = {name: all(value(*body(name), dict(zip(variables, state))) for state in successors) for name in invariants}

    if (Path(folder) / "Behaviour.tla").exists():
        scope = load(Path(folder) / "Behaviour.tla", scope, constants, variables)
        given = [solve(name, (), "")[0] for name in scope if name.startswith("State")]
        assert value(*body("Sizes"), {}) and given[0] in starts, "the behaviour does not start in Init"
        assert all(after in successors[before] for before, after in itertools.pairwise(given)), "a step is no Next"
    choose = random.Random(seed).choice
    run = [choose(starts)]
    while len(run) < 12 and successors[run[-1]]:
        run.append(choose(successors[run[-1]]))
    trace = {"vars": variables, "states": [dict(zip(variables, map(itf, state))) for state in run]}
    print(json.dumps({"holds": holds, "states": len(successors), "run": trace}))


if __name__ == "__main__":
    main(*sys.argv[1:])
