"""The metadata that a photo carries from its source to its result, and what of it is shared."""

from dataclasses import dataclass, field, replace

from ....common.notices import Notice, Words, listed, note
from ....common.version import VERSION
from . import iptc, xmp_names
from .exif import Exif, as_text
from .iptc import Iptc
from .omissions import Omission, has_coordinates
from .xmp import Xmp

_SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
EDITED_BY_A_MODEL = f"{_SOURCE_TYPES}compositeWithTrainedAlgorithmicMedia"
_MADE_BY_A_MODEL = f"{_SOURCE_TYPES}trainedAlgorithmicMedia"


@dataclass(frozen=True)
class Sharing:
    """What a saved result tells about itself."""

    keep_location: bool = False
    ai_label: bool = True
    """Whether IPTC's source type says that a model edited the image, and XMP's creator tool names this pack."""


@dataclass(frozen=True)
class Metadata:
    profile: bytes | None = None
    """The ICC profile. None means sRGB."""
    dpi: tuple[float, float] | None = None
    exif: Exif = field(default_factory=Exif)
    xmp: Xmp = field(default_factory=dict)
    iptc: Iptc = ()
    texts: dict[str, str] = field(default_factory=dict)
    """A PNG's text fields, or a JPEG's comment."""
    omissions: frozenset[Omission] = frozenset()
    """What the file had, and this record does not."""

    def shared(self, sharing: Sharing) -> "Metadata":
        """Returns what goes into a result."""
        kept = self if sharing.keep_location else self._without_location()
        xmp = dict(kept.xmp)
        # A camera's "digitalCapture" is untrue of any result. That a model made the source stays true.
        if (source_type := xmp.pop(xmp_names.SOURCE_TYPE, None)) in (_MADE_BY_A_MODEL, EDITED_BY_A_MODEL):
            xmp[xmp_names.SOURCE_TYPE] = str(source_type)
        elif sharing.ai_label:
            xmp[xmp_names.SOURCE_TYPE] = EDITED_BY_A_MODEL
        if sharing.ai_label:
            xmp["xmp:CreatorTool"] = f"Step1X-Edit for ComfyUI {VERSION}"
        return replace(kept, xmp=xmp)

    def reframed(self) -> "Metadata":
        """Returns the metadata for a result of another size."""
        xmp = {name: value for name, value in self.xmp.items() if name not in xmp_names.FRAMING}
        return replace(self, xmp=xmp, omissions=self.omissions.union([Omission.REGIONS] * (xmp != self.xmp)))

    def tell_omissions(self, sharing: Sharing, option: Words) -> None:
        """Says what a result goes without, in any format. `option` is the user's name for `keep_location`."""
        if not sharing.keep_location and self != self._without_location():
            note(Notice("omissions.location", option=option))
        if names := [each.value for each in Omission if each in self.omissions - {Omission.CREDENTIALS}]:
            note(Notice("omissions.left_out", names=listed(names)))
        if Omission.CREDENTIALS in self.omissions:
            note(Omission.CREDENTIALS.value)

    def _without_location(self) -> "Metadata":
        main, camera = (
            {tag: each for tag, each in tags.items() if not has_coordinates(as_text(each))}
            for tags in (self.exif.main, self.exif.camera)
        )
        xmp = {name: value for name, value in self.xmp.items() if name not in xmp_names.PLACE}
        entries = [(key, value) for key, value in self.iptc if key not in iptc.PLACE]
        return replace(
            self,
            exif=Exif(main, camera, {}, self.exif.order),
            xmp={name: value for name, value in xmp.items() if not has_coordinates(repr(value))},
            iptc=tuple((key, value) for key, value in entries if not has_coordinates(value.decode("latin-1"))),
            texts={key: text for key, text in self.texts.items() if not has_coordinates(text)},
        )
