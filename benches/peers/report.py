"""The table and the chart of a comparison. Times are in nanoseconds."""

OURS = "winterleaf"
OPERATIONS = ["keygen", "sign", "verify"]

# By operation, then by implementation.
Times = dict[str, dict[str, float]]


def duration(ns: float) -> str:
    value, unit = (ns / 1e6, "ms") if ns >= 1e6 else (ns / 1e3, "µs")
    return f"{value:.1f} {unit}" if value < 100 else f"{value:,.0f} {unit}"


def ranking(times: dict[str, float]) -> list[tuple[float, str]]:
    """The peers, fastest first."""
    return sorted((time, who) for who, time in times.items() if who != OURS)


def table(times: dict[str, Times], floors: dict[str, dict[str, float]]) -> str:
    lines = [
        f"| set | operation | floor | {OURS} | over floor | fastest peer | over {OURS} | other peers |",
        "| --- | --- | ---: | ---: | ---: | --- | ---: | --- |",
    ]
    for name, operations in times.items():
        for operation, results in operations.items():
            ours, peers = results[OURS], ranking(results)
            floor = floors.get(name, {}).get(operation)
            named = [f"{who} {duration(time)}" for time, who in peers]
            cells = [
                name if operation == OPERATIONS[0] else "",
                operation,
                duration(floor) if floor else "-",
                duration(ours),
                f"{ours / floor:.2f}" if floor else "-",
                named[0],
                f"{peers[0][0] / ours:.2f}",
                ", ".join(named[1:]),
            ]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def chart(times: dict[str, Times]) -> str:
    """One bar for each set and operation: the fastest peer's time over ours."""
    left, span, top, row, bar = 240, 420, 62, 62, 16
    ratios = {
        name: [ranking(results)[0][0] / results[OURS] for results in operations.values()]
        for name, operations in times.items()
    }
    scale = span / max(1, *(max(each) for each in ratios.values()))
    bottom = top + row * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {bottom + 22}" width="780" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="26" font-size="15" font-weight="bold">'
        f"Speed of {OURS} over that of the fastest peer, on one core</text>",
    ]
    for i, (name, each) in enumerate(ratios.items()):
        y = top + i * row - 12
        parts.append(f'<text x="{left - 10}" y="{y + 30}" text-anchor="end">{name}</text>')
        for j, (ratio, colour) in enumerate(zip(each, ["#17455c", "#2b83a6", "#86c3d8"])):
            width, at = ratio * scale, y + j * (bar + 1)
            parts += [
                f'<rect x="{left}" y="{at}" width="{width:.0f}" height="{bar}" fill="{colour}"/>',
                f'<text x="{left + width + 6:.0f}" y="{at + 12}">{ratio:.1f}× {OPERATIONS[j]}</text>',
            ]
    even = f"{left + scale:.0f}"
    parts += [
        f'<path d="M{even} {top - 18}V{bottom - 14}" stroke="#d9480f" stroke-width="2"/>',
        f'<text x="{even}" y="{bottom + 2}" text-anchor="middle" fill="#d9480f">fastest peer</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
