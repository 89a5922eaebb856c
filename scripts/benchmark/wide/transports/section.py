"""Times each transport, beside a tenth of the rows and beside its peer."""

from statistics import median

from benchmark import product
from benchmark.wide.results import GROWTH, Session, show
from benchmark.wide.tables import Scale
from benchmark.wide.transports import api, databases, streams
from benchmark.wide.transports.trial import Case, Engine, Servers, Trial

CASES = {
    f"via-{name}": case for each in (streams, databases, api) for name, case in each.CASES.items()
}


def run(session: Session) -> None:
    header = ["Transport", "Rows", "ms", "Over a tenth", "Peer", "Its ms", "Our speed"]
    with Servers() as servers:
        chosen = (each for each in CASES.items() if session.wants(each[0]))
        show(header, (measure(session, servers, *each) for each in chosen))


def time_once(engine: Engine, scale: Scale, servers: Servers) -> float:
    with product.working_folder(scale.cache) as folder:
        return engine(Trial(scale.table("t"), folder, servers))


def measure(session: Session, servers: Servers, name: str, case: Case) -> list[str]:
    def seconds(engine: Engine, scale: Scale) -> float:
        return median(time_once(engine, scale, servers) for _ in range(session.repeats))

    scale = Scale(session.scale.rows // case.divisor, session.scale.cache)
    small, ours = (seconds(case.ours, each) for each in (scale.tenth(), scale))
    growth = ours / small
    verdict = session.judge(GROWTH, name, growth, f"{growth:.1f}x")
    figures = [name, f"{scale.rows:,}", f"{ours * 1e3:,.0f}", verdict]
    if not case.peer:
        return [*figures, "-", "-", "-"]
    theirs = seconds(case.peer, scale)
    return [*figures, case.peer_name, f"{theirs * 1e3:,.0f}", f"{theirs / ours:.2f}x"]
