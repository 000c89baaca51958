"""Showing boards and results in a notebook as they are printed."""

from html import escape


class InWords:
    """A base for results whose ``str`` is what a person wants to see. IPython calls these."""

    def _shown(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="line-height: 1.25">{escape(self._shown())}</pre>'

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        """For IPython in a terminal, which would take a class's ``repr`` over ``_repr_pretty_``."""
        return {"text/plain": self._shown()}
