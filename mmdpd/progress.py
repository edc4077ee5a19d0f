"""Progress bars, on stderr and only on a terminal."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        # Only a terminal's stdout needs to be kept clear of the bar. A pipe must get its lines.
        redirect_stdout=Console().is_terminal,
    )
