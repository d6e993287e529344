"""A report, as a notebook shows it."""

import html
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Report:
    """A page of checks and plots. A notebook shows it when it ends a cell."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles from the notebook's.
        page = html.escape(self.html)
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 48em; border: 0"></iframe>'
