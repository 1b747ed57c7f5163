"""Find installed fonts that can draw a plot's labels. Needs matplotlib."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

from matplotlib import font_manager, rcParams


def drawable(labels: Iterable[object]) -> tuple[list[str], dict[str, object]]:
    """Return the labels as text, and the text properties that draw them as they are.

    A character that no installed font has is written as its code point, with one warning.
    """
    texts = [str(label) for label in labels]
    texts = [text if text.isprintable() else repr(text)[1:-1] for text in texts]
    families = list(rcParams["font.family"])
    missing = set("".join(texts))
    missing -= _covered(missing, font_manager.findfont(font_manager.FontProperties()))
    for font in _installed_fonts() if missing else ():
        if covered := _covered(missing, font.fname):
            families.append(font.name)
            missing -= covered
            if not missing:
                break
    if missing:
        warnings.warn(
            f"No installed font has {''.join(sorted(missing))[:10]!r}, so the plot shows code "
            f"points. For Chinese, Japanese and Korean, install Noto Sans CJK.",
            stacklevel=2,
        )
        escapes = {ord(character): f"<{ord(character):X}>" for character in missing}
        texts = [text.translate(escapes) for text in texts]
    return texts, {"fontfamily": families, "parse_math": False, "usetex": False}


def _covered(characters: set[str], path: str) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # matplotlib's list outlives a removed font.
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}


def _installed_fonts() -> Iterator[font_manager.FontEntry]:
    manager = font_manager.fontManager
    yield from _plainest_first(manager.ttflist)
    # matplotlib lists the system's fonts once, and never sees those installed later.
    listed = len(manager.ttflist)
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # Bitmap fonts, for one, cannot be used.
            manager.addfont(path)
    yield from _plainest_first(manager.ttflist[listed:])


def _plainest_first(fonts: Iterable[font_manager.FontEntry]) -> list[font_manager.FontEntry]:
    def rank(font: font_manager.FontEntry) -> tuple[bool, bool, bool, str]:
        # Of the regional cuts of one CJK family, SC has the shapes of simplified Chinese.
        return font.weight != 400, "Sans" not in font.name, " SC" not in font.name, font.name

    # A "Last Resort" font claims every character, and draws a box for each.
    usable = [
        font
        for font in fonts
        if font.style == "normal" and "LastResort" not in font.name.replace(" ", "")
    ]
    return sorted(usable, key=rank)
