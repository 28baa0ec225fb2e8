"""The `bgs` command. Each subcommand imports what it needs when it runs, to start quickly."""

import atexit
import gc
import inspect
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

INTERRUPTED = 130

FOOTAGE = "A video, a stack, a folder of images, or a changedetection.net clip or tree."
Truth = Annotated[Path | None, Option(help="A folder of ground-truth masks.")]
WhiteLevel = Annotated[float | None, Option(help="The stored value for white, such as 4095.")]
BlackLevel = Annotated[float | None, Option(help="The stored value for black, if not 0.")]
First = Annotated[int | None, Option(help="The number of the first frame; a video counts from 1.")]
Last = Annotated[int | None, Option(help="The number of the last frame, which is included.")]
Scale = Annotated[float, Option(help="Scale the frames down by this factor, such as 0.5.")]
Shadows = Annotated[Literal["background", "foreground"], Option(help="What shadows count as.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]


def run(
    clip: Annotated[
        str, Argument(metavar="CLIP", help=f"{FOOTAGE} Or live: a pipe, -, an address.")
    ],
    out: Annotated[Path | None, Option(help="The folder for the masks and scores.")] = None,
    method: Annotated[str, Option(help="One of those below, or your module:Class.")] = "learned",
    clean: Annotated[
        list[str] | None, Option(metavar="STEP", help="A cleaning step; repeat it for more.")
    ] = None,
    overlay: Annotated[
        Path | None, Option(help="Write a .mp4 or .gif, tinted by the masks.")
    ] = None,
    boxes: Annotated[Path | None, Option(help="Write MOTChallenge detections, as .txt.")] = None,
    background: Annotated[Path | None, Option(help="Write a picture of the empty scene.")] = None,
    prime: Annotated[bool, Option("--prime", help="Look ahead; start from that picture.")] = False,
    region: Annotated[Path | None, Option(help="A picture, white where to look.")] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="X,Y,W,H", help="A box to leave out; repeat it for more.")
    ] = None,
    truth: Truth = None,
    white_level: WhiteLevel = None,
    black_level: BlackLevel = None,
    first: First = None,
    last: Last = None,
    scale: Scale = 1.0,
    grey: Annotated[bool, Option("--grey", help="Make the frames grey.")] = False,
    shadows: Shadows = "background",
    timeout: Annotated[float, Option(help="Seconds to wait for a live source.")] = 10.0,
    overwrite: Overwrite = False,
    **parameters: str | None,
) -> None:
    """Write a mask for each frame, and scores where there is truth."""
    if not (out or overlay or boxes or background):
        raise typer.BadParameter("give --out DIR, or --overlay, --boxes or --background FILE")
    from . import export
    from .export.clip_options import choose_clips
    from .export.method_options import choose_method
    from .export.running import empty_picture
    from .export.tables import as_text
    from .footage.streams import has_end

    given = {name: text for name, text in parameters.items() if text is not None}
    model, rows = choose_method(method, given, clean or ()), []
    changes = first, last, scale, grey, region, ignore or ()
    found = choose_clips(clip, truth, white_level, black_level, *changes, timeout=timeout)
    options: dict[str, Any] = {"primed": prime, "shadows": shadows, "overwrite": overwrite}
    if isinstance(found, list):
        if overlay or boxes or background or not out:
            one = "--overlay" if overlay else "--boxes" if boxes else "--background"
            raise ValueError(f"{clip} holds several clips, and {one} is for one")
        rows = export.run_all(model, found, out, **options)
        print(f"Wrote the masks of {len(found)} clip{'s' * (len(found) > 1)} to {out}")
    else:
        with empty_picture(found, background, overwrite) if background else nullcontext():
            if out or overlay or boxes:
                result = export.run(model, found, out, overlay=overlay, boxes=boxes, **options)
                rows = export.score_table([(found, result)] if result else [], prime)
        masks = out and f"{len(found) if has_end(found) else 'the'} masks to {out}"
        print("Wrote", ", and ".join(str(x) for x in (masks, overlay, boxes, background) if x))
    if rows:
        print(as_text(rows))


def score(
    masks: Annotated[
        Path, Argument(metavar="MASKS", help="A folder of masks, or a category/clip tree of them.")
    ],
    clip: Annotated[Path, Argument(metavar="CLIP", help=FOOTAGE)],
    out: Annotated[Path | None, Option(help="Also write the table to this CSV file.")] = None,
    truth: Truth = None,
    white_level: WhiteLevel = None,
    black_level: BlackLevel = None,
    first: First = None,
    last: Last = None,
    scale: Scale = 1.0,
    shadows: Shadows = "background",
    overwrite: Overwrite = False,
) -> None:
    """Score masks from any program, for one clip or a tree."""
    from ._base import check_free
    from .export.clip_options import choose_clips
    from .export.tables import as_text, score_folders, write_table

    if out:
        check_free(out, overwrite, suffixes=[".csv"])
    found = choose_clips(clip, truth, white_level, black_level, first, last, scale)
    rows = score_folders(masks, found, shadows=shadows)
    print(as_text(rows))
    if out:
        write_table(rows, out)


def fetch(
    name: Annotated[str, Argument(metavar="NAME", help="highway, traffic or office.")],
    url: Annotated[str | None, Option(help="Another address for the clip's zip file.")] = None,
) -> None:
    """Download a changedetection.net clip to the data folder."""
    from .footage import fetching

    print(f"{name} is in {fetching.fetch(name, url=url)}")
    if name in fetching.PUBLISHED:
        print(fetching.CREDIT)


def reproduce(
    out: Annotated[Path, Option(help="The folder for the figures and tables.")] = Path("results"),
    footage: Annotated[
        Path | None, Option(help="A folder of real clips, to run beside the synthetic scenes.")
    ] = None,
    seeds: Annotated[int, Option(help="How many times to draw the synthetic scenes.")] = 5,
) -> None:
    """Rerun the experiments, and write their figures and tables."""
    from . import studies

    for path in studies.reproduce(out, footage, seeds):
        print(path)


def lessons(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to put the notebooks.")],
    solutions: Annotated[bool, Option("--solutions", help="Include the labs' solutions.")] = False,
) -> None:
    """Copy the course's notebooks into a folder of your own."""
    from . import course

    print(course.write_lessons(folder, solutions=solutions))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. An error is one line on stderr."""
    if arguments is None:
        # The process is ours. Collecting among numba's many objects takes a quarter of start-up.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # a console may lack Σ, or a file name's letters
    # Being told to end, or losing the terminal, tidies up as Ctrl-C does; but not under nohup.
    endings = (getattr(signal, name, signal.SIGTERM) for name in ("SIGTERM", "SIGHUP"))
    previous = {x: handler for x in endings if (handler := signal.getsignal(x)) != signal.SIG_IGN}

    def interrupt(*_: object) -> None:
        for ending in previous:  # a closing terminal sends more than one
            signal.signal(ending, signal.SIG_IGN)
        raise KeyboardInterrupt

    for ending in previous:
        signal.signal(ending, interrupt)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            status = _app(words)(words, prog_name="bgs", standalone_mode=False) or 0
    except typer.TyperException as error:
        _say(f"error: {error.format_message()}")
        return error.exit_code
    except (ValueError, OSError, MemoryError) as error:
        named = isinstance(error, OSError) and error.filename
        cause = f"{error.filename}: {error.strerror}" if named else str(error)  # type: ignore[union-attr]
        lines = [cause or "out of memory"]
        if hasattr(error, "rows"):  # clips of a tree failed: a line each, and the others' scores
            from .export.tables import as_text

            print(as_text(error.rows) if error.rows else "")
            lines = cause.splitlines()
        for line in lines:
            _say(f"error: {line}")
        return 1
    except KeyboardInterrupt:
        status = INTERRUPTED
    finally:
        for ending, handler in previous.items():
            signal.signal(ending, handler)
    if status == INTERRUPTED:
        _say("interrupted; what was finished has been kept")
    return status


def _say(message: str) -> None:
    print("bgs:", " ".join(message.splitlines()), file=sys.stderr)


def _app(words: list[str]) -> typer.Typer:
    app = typer.Typer(
        help="Background subtraction, to learn, teach and study.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    names, epilog = [], None
    if words[0] == "run":  # only then, since the methods bring numba with them
        from .export.method_options import describe_methods, parameter_names

        names, epilog = parameter_names(), describe_methods()
        if re.search(r"--method[ =]\S+:", " ".join(words)):  # a user's own takes any options
            typed = (re.match(r"--([a-z][\w-]*)", word) for word in words)
            names = sorted({x[1].replace("-", "_") for x in typed if x} - {"help"})
    app.command("run", epilog=epilog)(_with_options(names))
    for other in (score, fetch, reproduce, lessons):
        app.command()(other)
    return app


def _with_options(names: Sequence[str]) -> Any:
    """`run`, with an option in the place of `**parameters` for each of these."""

    def command(**options: Any) -> None:
        run(**options)

    text = Annotated[str | None, Option(hidden=True)]
    *fixed, _ = inspect.signature(run).parameters.values()
    kind = inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(name, kind, default=None, annotation=text) for name in names]
    added = [x for x in added if x.name not in inspect.signature(run).parameters]
    command.__signature__ = inspect.Signature([*fixed, *added])  # type: ignore[attr-defined]
    command.__doc__ = run.__doc__
    return command
