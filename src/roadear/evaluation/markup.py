"""The pieces of a self-contained HTML page. All text is escaped here."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from roadear.annotations.cells import printable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2430; background: #fff; margin: 0 auto;
  max-width: 62rem; padding: 2rem 1.25rem 4rem; overflow-wrap: break-word }
h1 { font-size: 1.9rem; line-height: 1.2; margin: 0 0 .5rem }
h2 { font-size: 1.3rem; margin: 2.5rem 0 .75rem; break-after: avoid }
h3 { font-size: 1rem; margin: 1.75rem 0 .25rem; break-after: avoid }
.notice { background: #fff7e6; border-left: 4px solid #e69f00; padding: .6rem 1rem }
.caption, figcaption { color: #566070; font-size: .875rem; margin: .5rem 0 }
.wide { overflow-x: auto; break-inside: avoid }
table { border-collapse: collapse; width: 100%; font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .5rem; text-align: right; white-space: nowrap }
thead th { color: #566070; font-weight: 500 }
thead, tbody { border-bottom: 1px solid #98a1af }
th[scope=colgroup] { text-align: center; color: inherit; font-weight: 600 }
th[scope=row], th[rowspan] { text-align: left; vertical-align: bottom }
th[scope=row] { font-weight: inherit }
colgroup + colgroup { border-left: 1px solid #dde1e7 }
tbody tr:hover { background: #f4f6f9 }
tr.total { font-weight: 700; background: #eaf3f9 }
tr.aside { color: #566070; font-style: italic }
figure { margin: 0 }
svg { display: block; width: 100%; min-width: 36rem; height: auto }
dl { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr); gap: .3rem 1.5rem; margin: 0 }
dt { color: #566070 }
dd { margin: 0 }
"""


@dataclass(frozen=True, slots=True)
class Row:
    cells: Sequence[str]
    """The first names the row."""
    style: str = ""


def page(title: str, parts: Iterable[str]) -> str:
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{_text(title)}</title><style>{_STYLE}</style>"
    )
    body = "\n".join([heading(title, 1), *parts])
    return (
        f'<!doctype html>\n<html lang="en"><head>{head}</head>\n<body><main>\n{body}\n</main></body></html>\n'
    )


def heading(text: str, level: int = 2) -> str:
    return f"<h{level}>{_text(text)}</h{level}>"


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{_text(text)}</p>'


def table(corner: str, groups: Mapping[str, Sequence[str]], rows: Iterable[Row]) -> str:
    """`groups` has the headings of the columns, under the heading that they share."""
    spans = "".join(f'<colgroup span="{len(names)}"></colgroup>' for names in [[corner], *groups.values()])
    upper = "".join(
        f'<th scope="colgroup" colspan="{len(groups[name])}">{_text(name)}</th>' for name in groups
    )
    lower = "".join(f'<th scope="col">{_text(name)}</th>' for names in groups.values() for name in names)
    head = f'<tr><th scope="col" rowspan="2">{_text(corner)}</th>{upper}</tr><tr>{lower}</tr>'
    body = "\n".join(map(_row, rows))
    return f'<div class="wide"><table>{spans}<thead>{head}</thead><tbody>\n{body}\n</tbody></table></div>'


def figure(title: str, svg: str, caption: str) -> str:
    picture = f'<div class="wide" role="img" aria-label="{_text(title)}">{svg}</div>'
    return f"{heading(title)}<figure>{picture}<figcaption>{_text(caption)}</figcaption></figure>"


def facts(named: Mapping[str, object]) -> str:
    items = (
        f"<dt>{_text(name)}</dt><dd>{facts(value) if isinstance(value, Mapping) else _text(value)}</dd>"
        for name, value in named.items()
    )
    return f"<dl>{''.join(items)}</dl>"


def _row(row: Row) -> str:
    cells = "".join(f"<td>{_text(cell)}</td>" for cell in row.cells[1:])
    return f'<tr class="{row.style}"><th scope="row">{_text(row.cells[0])}</th>{cells}</tr>'


def _text(value: object) -> str:
    return html.escape(printable(str(value)))
