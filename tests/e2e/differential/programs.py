"""Random programs: views over the tables, and over each other."""

import random
from collections.abc import Callable

from differential.constructs.recursion import declared_view
from differential.queries import QueryGenerator
from differential.relations import MAX_SIZE, View


def random_views(rng: random.Random, count: int, is_useful: Callable[[View], bool]) -> list[View]:
    generator = QueryGenerator(rng)
    views: list[View] = []
    while len(views) < count:
        name, preamble = f"v{len(views)}", ""
        if rng.random() < 0.05:
            preamble, query = declared_view(generator, name)
        else:
            query = generator.query(depth=rng.choice([0, 1, 1, 1, 2]), limit=MAX_SIZE)
        view = View(name, query.text, len(views) < count // 2 and rng.random() < 0.4, preamble)
        if is_useful(view):
            views.append(view)
            generator.derived.append(query.named(name))
    return views
